/** Bash on a node, however the node is reached. */
@NullMarked
package dev.sortie.runner.shell;

import org.jspecify.annotations.NullMarked;
