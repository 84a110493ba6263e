/** Says why a task waits. */
@NullMarked
package dev.sortie.scheduler.explain;

import org.jspecify.annotations.NullMarked;
