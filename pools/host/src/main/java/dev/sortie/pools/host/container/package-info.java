/** Runs tasks in Docker, Podman or Apptainer, with the node's own programs. */
@NullMarked
package dev.sortie.pools.host.container;

import org.jspecify.annotations.NullMarked;
