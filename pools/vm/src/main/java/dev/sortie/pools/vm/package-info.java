/** Pools whose rented machines are SSH nodes. */
@NullMarked
package dev.sortie.pools.vm;

import org.jspecify.annotations.NullMarked;
