/** The seam for importers that submit their files themselves. */
@NullMarked
package dev.sortie.client.importer;

import org.jspecify.annotations.NullMarked;
