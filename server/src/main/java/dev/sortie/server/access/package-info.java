/** Users, tokens and sessions, and who a request is from. */
@NullMarked
package dev.sortie.server.access;

import org.jspecify.annotations.NullMarked;
