/** Runs each attempt as a Kubernetes Job. */
@NullMarked
package dev.sortie.cloud.kubernetes;

import org.jspecify.annotations.NullMarked;
