/** The contract of the places that files are fetched from and published to. */
@NullMarked
package dev.sortie.spec.storage;

import org.jspecify.annotations.NullMarked;
