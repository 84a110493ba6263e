/** The state of every task of a run. */
@NullMarked
package dev.sortie.scheduler.progress;

import org.jspecify.annotations.NullMarked;
