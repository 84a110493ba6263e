/** What all verbs share. */
@NullMarked
package dev.sortie.cli.verb;

import org.jspecify.annotations.NullMarked;
