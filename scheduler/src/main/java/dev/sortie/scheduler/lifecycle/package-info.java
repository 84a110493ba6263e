/** The rules of an attempt's life, and the effects that they lead to. */
@NullMarked
package dev.sortie.scheduler.lifecycle;

import org.jspecify.annotations.NullMarked;
