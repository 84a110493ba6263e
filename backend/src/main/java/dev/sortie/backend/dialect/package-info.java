/** The commands and replies of each batch scheduler. Nothing here runs anything. */
@NullMarked
package dev.sortie.backend.dialect;

import org.jspecify.annotations.NullMarked;
