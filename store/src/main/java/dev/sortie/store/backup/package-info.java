/** Copies a store into a folder, and back. */
@NullMarked
package dev.sortie.store.backup;

import org.jspecify.annotations.NullMarked;
