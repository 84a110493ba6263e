/** Takes files in, and keeps them until a run refers to them. */
@NullMarked
package dev.sortie.server.uploads;

import org.jspecify.annotations.NullMarked;
