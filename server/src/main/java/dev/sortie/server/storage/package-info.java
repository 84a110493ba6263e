/** Fetches from remote addresses, and publishes to them. */
@NullMarked
package dev.sortie.server.storage;

import org.jspecify.annotations.NullMarked;
