/** The verbs that look after the server itself. */
@NullMarked
package dev.sortie.cli.server;

import org.jspecify.annotations.NullMarked;
