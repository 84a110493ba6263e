/** Wires the features together, and serves their routes. */
@NullMarked
package dev.sortie.server.app;

import org.jspecify.annotations.NullMarked;
