/** Reads DPDispatcher's and DP-GEN's files, to run them or to print what they come to. */
@NullMarked
package dev.sortie.spec.dpdispatcher;

import org.jspecify.annotations.NullMarked;
