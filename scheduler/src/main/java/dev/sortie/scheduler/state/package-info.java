/** What waits, and what is held on each node. Only the scheduler changes it. */
@NullMarked
package dev.sortie.scheduler.state;

import org.jspecify.annotations.NullMarked;
