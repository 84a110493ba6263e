/** Machines at an OpenStack cloud, such as OVH's. */
@NullMarked
package dev.sortie.cloud.openstack;

import org.jspecify.annotations.NullMarked;
