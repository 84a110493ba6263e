/** A loaded run, and all that one of its attempts starts with. */
@NullMarked
package dev.sortie.server.launch;

import org.jspecify.annotations.NullMarked;
