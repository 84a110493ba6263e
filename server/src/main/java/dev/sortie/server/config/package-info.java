/** Reads the server's config. */
@NullMarked
package dev.sortie.server.config;

import org.jspecify.annotations.NullMarked;
