/** Runs each attempt as a task of Amazon's ECS. */
@NullMarked
package dev.sortie.pools.aws.ecs;

import org.jspecify.annotations.NullMarked;
