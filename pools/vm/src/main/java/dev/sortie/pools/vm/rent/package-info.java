/** Rents machines, and gives them back whatever goes wrong. What they are used for is no concern here. */
@NullMarked
package dev.sortie.pools.vm.rent;

import org.jspecify.annotations.NullMarked;
