/** The commands and replies of each batch scheduler. Nothing here runs anything. */
@NullMarked
package dev.sortie.pools.batch.dialect;

import org.jspecify.annotations.NullMarked;
