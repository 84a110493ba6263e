/** What every route is made of. */
@NullMarked
package dev.sortie.server.http;

import org.jspecify.annotations.NullMarked;
