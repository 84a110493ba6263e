/** Files in S3, and what all clients of AWS share. */
@NullMarked
package dev.sortie.storages.s3;

import org.jspecify.annotations.NullMarked;
