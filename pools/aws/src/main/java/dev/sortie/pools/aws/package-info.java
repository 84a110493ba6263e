/** Amazon's container registry. */
@NullMarked
package dev.sortie.pools.aws;

import org.jspecify.annotations.NullMarked;
