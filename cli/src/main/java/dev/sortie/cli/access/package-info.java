/** The verbs for a team server's users, and what they have used. */
@NullMarked
package dev.sortie.cli.access;

import org.jspecify.annotations.NullMarked;
