/** What the pools of container services share: the wrapper, its files, and the books on attempts. */
@NullMarked
package dev.sortie.cloud.service;

import org.jspecify.annotations.NullMarked;
