/** The verbs for datasets and models. */
@NullMarked
package dev.sortie.cli.catalogue;

import org.jspecify.annotations.NullMarked;
