/** Shows, cancels, retries and reorders runs. */
@NullMarked
package dev.sortie.server.runs;

import org.jspecify.annotations.NullMarked;
