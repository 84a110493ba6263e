/** Reads the rows and folders that a step is swept over. */
@NullMarked
package dev.sortie.spec.sweep;

import org.jspecify.annotations.NullMarked;
