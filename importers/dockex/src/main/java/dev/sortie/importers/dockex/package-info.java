/** Dockex's modules as steps. */
@NullMarked
package dev.sortie.importers.dockex;

import org.jspecify.annotations.NullMarked;
