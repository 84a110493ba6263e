/** Pools whose rented machines are SSH nodes. */
@NullMarked
package dev.sortie.cloud.vm;

import org.jspecify.annotations.NullMarked;
