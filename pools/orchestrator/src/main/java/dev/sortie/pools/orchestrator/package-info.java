/** What the pools of container orchestrators, such as Kubernetes and ECS, share. */
@NullMarked
package dev.sortie.pools.orchestrator;

import org.jspecify.annotations.NullMarked;
