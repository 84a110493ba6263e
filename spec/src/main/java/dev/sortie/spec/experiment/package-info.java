/** Reads experiment files, and one-line commands, into plans. */
@NullMarked
package dev.sortie.spec.experiment;

import org.jspecify.annotations.NullMarked;
