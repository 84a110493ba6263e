/** Reads and writes the records of each kind. */
@NullMarked
package dev.sortie.store.records;

import org.jspecify.annotations.NullMarked;
