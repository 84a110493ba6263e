/** Datasets and models, and the background operations that fetch them. */
@NullMarked
package dev.sortie.server.catalogue;

import org.jspecify.annotations.NullMarked;
