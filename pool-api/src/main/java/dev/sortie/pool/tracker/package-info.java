/** The bookkeeping of attempts on which a pool can build its back end. */
@NullMarked
package dev.sortie.pool.tracker;

import org.jspecify.annotations.NullMarked;
