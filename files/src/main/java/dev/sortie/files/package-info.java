/** What both the client and the server do on this machine: walking, hashing, safe writing and finding its proxy. */
@NullMarked
package dev.sortie.files;

import org.jspecify.annotations.NullMarked;
