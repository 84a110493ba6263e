/** Removes runs, and whatever no run needs. */
@NullMarked
package dev.sortie.server.cleanup;

import org.jspecify.annotations.NullMarked;
