/** Puts together the text that a task's shell runs. */
@NullMarked
package dev.sortie.runner.script;

import org.jspecify.annotations.NullMarked;
