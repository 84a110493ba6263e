/** The web interface's files, and the report that is made of some of them. */
@NullMarked
package dev.sortie.server.web;

import org.jspecify.annotations.NullMarked;
