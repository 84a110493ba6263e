/** DPDispatcher's submissions and machines, and DP-GEN's machine files, put in terms of pools and experiments. */
@NullMarked
package dev.sortie.importers.dpdispatcher;

import org.jspecify.annotations.NullMarked;
