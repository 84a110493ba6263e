/** Machines at UCloud. */
@NullMarked
package dev.sortie.cloud.ucloud;

import org.jspecify.annotations.NullMarked;
