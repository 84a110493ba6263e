/** What the readers of all parts of the config share. */
@NullMarked
package dev.sortie.spec.config;

import org.jspecify.annotations.NullMarked;
