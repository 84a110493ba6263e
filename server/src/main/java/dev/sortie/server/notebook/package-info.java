/** Notebooks and other services: their plans, the way in to them, and their end when idle. */
@NullMarked
package dev.sortie.server.notebook;

import org.jspecify.annotations.NullMarked;
