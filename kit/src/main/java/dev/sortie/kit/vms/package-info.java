/** The contract of a provider of machines, and the base of a fake one that fails at will. */
@NullMarked
package dev.sortie.kit.vms;

import org.jspecify.annotations.NullMarked;
