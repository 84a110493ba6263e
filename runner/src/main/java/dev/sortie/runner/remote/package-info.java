/** A runner and workspaces on a node that the server reaches only through a shell. */
@NullMarked
package dev.sortie.runner.remote;

import org.jspecify.annotations.NullMarked;
