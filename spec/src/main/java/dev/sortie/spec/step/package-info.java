/** The keys of a step, each with its reading, schema, flags and part in the cache key, and the seam for keys of plug-ins. */
@NullMarked
package dev.sortie.spec.step;

import org.jspecify.annotations.NullMarked;
