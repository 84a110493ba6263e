/** Runs a command inside its user's background server, which saves starting Java. */
@NullMarked
package dev.sortie.cli.shortcut;

import org.jspecify.annotations.NullMarked;
