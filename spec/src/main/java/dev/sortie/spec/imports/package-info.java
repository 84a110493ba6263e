/** The way in for any other tool's file. */
@NullMarked
package dev.sortie.spec.imports;

import org.jspecify.annotations.NullMarked;
