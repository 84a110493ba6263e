/** Checks submissions, and accepts them as runs. */
@NullMarked
package dev.sortie.server.submission;

import org.jspecify.annotations.NullMarked;
