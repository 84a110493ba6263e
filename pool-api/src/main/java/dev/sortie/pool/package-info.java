/** The contract between the server and a type of pool. */
@NullMarked
package dev.sortie.pool;

import org.jspecify.annotations.NullMarked;
