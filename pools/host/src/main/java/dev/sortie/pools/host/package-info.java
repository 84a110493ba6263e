/** The machines of local and SSH pools: what they have, whether they are fit, and the back end for each. */
@NullMarked
package dev.sortie.pools.host;

import org.jspecify.annotations.NullMarked;
