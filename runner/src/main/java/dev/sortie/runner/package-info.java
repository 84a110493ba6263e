/** Drives the bash runner: gives it orders, reads its journal, and judges how attempts ended. */
@NullMarked
package dev.sortie.runner;

import org.jspecify.annotations.NullMarked;
