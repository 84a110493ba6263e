/** Decides which ready task goes where, and what to rent. */
@NullMarked
package dev.sortie.scheduler.placement;

import org.jspecify.annotations.NullMarked;
