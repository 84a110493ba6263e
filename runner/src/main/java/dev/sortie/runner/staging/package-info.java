/** Says what goes into a workspace, and writes that to a disk or a tar stream. */
@NullMarked
package dev.sortie.runner.staging;

import org.jspecify.annotations.NullMarked;
