/** Machines at UCloud. */
@NullMarked
package dev.sortie.pools.ucloud;

import org.jspecify.annotations.NullMarked;
