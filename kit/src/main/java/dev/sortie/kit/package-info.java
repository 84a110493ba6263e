/** The contract tests that every pool passes, and the harness that runs them through the command line. */
@NullMarked
package dev.sortie.kit;

import org.jspecify.annotations.NullMarked;
