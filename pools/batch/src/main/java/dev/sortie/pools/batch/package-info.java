/** Pools whose nodes come from a batch scheduler: a few jobs, which take tasks from a queue on the shared disk. */
@NullMarked
package dev.sortie.pools.batch;

import org.jspecify.annotations.NullMarked;
