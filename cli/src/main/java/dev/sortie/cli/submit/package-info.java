/** The verbs that make a run. */
@NullMarked
package dev.sortie.cli.submit;

import org.jspecify.annotations.NullMarked;
