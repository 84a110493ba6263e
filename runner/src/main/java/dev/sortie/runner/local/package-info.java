/** A runner and workspaces on a disk that the server sees. */
@NullMarked
package dev.sortie.runner.local;

import org.jspecify.annotations.NullMarked;
