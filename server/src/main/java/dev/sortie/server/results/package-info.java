/** A run's results as tables, archives and reports. */
@NullMarked
package dev.sortie.server.results;

import org.jspecify.annotations.NullMarked;
