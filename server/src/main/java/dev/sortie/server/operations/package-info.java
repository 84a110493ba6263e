/** The slow things that are no tasks, such as downloads and pulls. */
@NullMarked
package dev.sortie.server.operations;

import org.jspecify.annotations.NullMarked;
