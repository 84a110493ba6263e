/** Reuses earlier results. */
@NullMarked
package dev.sortie.server.cache;

import org.jspecify.annotations.NullMarked;
