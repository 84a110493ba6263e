/** Reads what a task has written to its log and its metrics. */
@NullMarked
package dev.sortie.runner.logs;

import org.jspecify.annotations.NullMarked;
