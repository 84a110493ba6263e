/** Reaches nodes with the user's OpenSSH client. */
@NullMarked
package dev.sortie.runner.ssh;

import org.jspecify.annotations.NullMarked;
