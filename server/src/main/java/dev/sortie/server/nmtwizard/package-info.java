/** What nmt-wizard's client and containers ask, answered from ordinary runs and pools. */
@NullMarked
package dev.sortie.server.nmtwizard;

import org.jspecify.annotations.NullMarked;
