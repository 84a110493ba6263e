/** Shows, checks and changes pools, and keeps the scheduler in step with them. */
@NullMarked
package dev.sortie.server.pools;

import org.jspecify.annotations.NullMarked;
