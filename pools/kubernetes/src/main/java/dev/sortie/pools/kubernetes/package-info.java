/** Runs each attempt as a Kubernetes Job. */
@NullMarked
package dev.sortie.pools.kubernetes;

import org.jspecify.annotations.NullMarked;
