/** Files by the hash of their content, and each run's logs. */
@NullMarked
package dev.sortie.store.content;

import org.jspecify.annotations.NullMarked;
