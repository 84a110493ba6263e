/** nmt-wizard's REST API and service files, as an extension of the server. */
@NullMarked
package dev.sortie.importers.nmtwizard.server;

import org.jspecify.annotations.NullMarked;
