/** SQLite and PostgreSQL, and the election of a leader. */
@NullMarked
package dev.sortie.store.database;

import org.jspecify.annotations.NullMarked;
