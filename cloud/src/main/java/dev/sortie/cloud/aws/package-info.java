/** What all clients of AWS share. */
@NullMarked
package dev.sortie.cloud.aws;

import org.jspecify.annotations.NullMarked;
