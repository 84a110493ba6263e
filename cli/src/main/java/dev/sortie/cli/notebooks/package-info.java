/** The verb for notebooks. */
@NullMarked
package dev.sortie.cli.notebooks;

import org.jspecify.annotations.NullMarked;
