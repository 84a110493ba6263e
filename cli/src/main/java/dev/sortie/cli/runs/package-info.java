/** The verbs that show and change runs. */
@NullMarked
package dev.sortie.cli.runs;

import org.jspecify.annotations.NullMarked;
