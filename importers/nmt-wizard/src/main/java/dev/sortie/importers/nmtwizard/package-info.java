/** nmt-wizard's services and launches, put in terms of pools and experiments. */
@NullMarked
package dev.sortie.importers.nmtwizard;

import org.jspecify.annotations.NullMarked;
