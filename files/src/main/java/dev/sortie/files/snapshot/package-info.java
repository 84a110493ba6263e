/** Takes the snapshot of a plan: finds its files, and hashes them. */
@NullMarked
package dev.sortie.files.snapshot;

import org.jspecify.annotations.NullMarked;
