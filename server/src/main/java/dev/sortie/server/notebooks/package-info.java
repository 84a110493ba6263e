/** Serves notebooks to their users. */
@NullMarked
package dev.sortie.server.notebooks;

import org.jspecify.annotations.NullMarked;
