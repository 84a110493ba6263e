/** Who asks, and what they may do. */
@NullMarked
package dev.sortie.server.access;

import org.jspecify.annotations.NullMarked;
