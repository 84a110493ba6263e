/** The seam for reading other tools' files. */
@NullMarked
package dev.sortie.spec.importer;

import org.jspecify.annotations.NullMarked;
