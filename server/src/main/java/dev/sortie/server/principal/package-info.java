/** Who asks, and what they may see and do. */
@NullMarked
package dev.sortie.server.principal;

import org.jspecify.annotations.NullMarked;
