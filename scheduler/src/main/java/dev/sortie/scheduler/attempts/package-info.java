/** Follows attempts to their end, and decides what that means for their tasks. */
@NullMarked
package dev.sortie.scheduler.attempts;

import org.jspecify.annotations.NullMarked;
