/** Machines at Amazon EC2. */
@NullMarked
package dev.sortie.pools.aws.ec2;

import org.jspecify.annotations.NullMarked;
