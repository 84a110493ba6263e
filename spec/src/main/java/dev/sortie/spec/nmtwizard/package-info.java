/** nmt-wizard's services and launches, put in terms of pools and experiments. */
@NullMarked
package dev.sortie.spec.nmtwizard;

import org.jspecify.annotations.NullMarked;
