/** Finds the variables that a step's bash text uses and that nothing sets. */
@NullMarked
package dev.sortie.spec.script;

import org.jspecify.annotations.NullMarked;
