/** Luminoth's indexes of checkpoints. */
@NullMarked
package dev.sortie.importers.luminoth;

import org.jspecify.annotations.NullMarked;
