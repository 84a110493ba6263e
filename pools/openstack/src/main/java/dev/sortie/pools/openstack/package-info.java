/** Machines at an OpenStack cloud, such as OVH's. */
@NullMarked
package dev.sortie.pools.openstack;

import org.jspecify.annotations.NullMarked;
