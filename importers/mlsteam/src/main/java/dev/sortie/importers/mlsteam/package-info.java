/** MLSteam's files and its conventions for jobs. */
@NullMarked
package dev.sortie.importers.mlsteam;

import org.jspecify.annotations.NullMarked;
