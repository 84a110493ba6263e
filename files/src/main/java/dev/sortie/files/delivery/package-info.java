/** Writes outputs into users' folders, for the server and for the client of a team server alike. */
@NullMarked
package dev.sortie.files.delivery;

import org.jspecify.annotations.NullMarked;
