/** Files on SSH hosts. */
@NullMarked
package dev.sortie.storages.ssh;

import org.jspecify.annotations.NullMarked;
