/** Parameters: their values as typed, ranges, matrices, and references to them in other keys. */
@NullMarked
package dev.sortie.spec.params;

import org.jspecify.annotations.NullMarked;
