/** The verbs for pools, their nodes and their images. */
@NullMarked
package dev.sortie.cli.pools;

import org.jspecify.annotations.NullMarked;
