"""Writes MEGABYTES to standard output, which follow from SEED and which gzip and zstd can't shrink at their usual levels."""

import random
import sys

# Random bytes cost more than the disk does, so they are reused at a distance that is beyond those programs' windows.
BLOCK_MEGABYTES = 16
MEGABYTE = 2**20

if __name__ == "__main__":
    seed, megabytes = sys.argv[1], int(sys.argv[2])
    block = memoryview(random.Random(seed).randbytes(BLOCK_MEGABYTES * MEGABYTE))
    for number in range(megabytes):
        start = number % BLOCK_MEGABYTES * MEGABYTE
        sys.stdout.buffer.write(number.to_bytes(8, "big"))
        sys.stdout.buffer.write(block[start + 8 : start + MEGABYTE])
