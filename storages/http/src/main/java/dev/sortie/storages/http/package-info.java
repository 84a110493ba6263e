/** Files at HTTP addresses. */
@NullMarked
package dev.sortie.storages.http;

import org.jspecify.annotations.NullMarked;
