/** Shows a run's tasks: their states, logs, metrics and reasons. */
@NullMarked
package dev.sortie.server.tasks;

import org.jspecify.annotations.NullMarked;
