"""Telling a surface from the mixed pixels that trail behind every edge."""

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import U, kernel

MM = np.uint16


@kernel
def support(depth: Array, least_mm: int, share: float) -> Array:
    """How many of each pixel's eight neighbours are within `least_mm` plus a `share` of its own depth.

    The image is taken as one long row, so that many pixels go at once. Its left and right edges are thus neighbours.
    """
    pixels, width = depth.reshape(-1), U(depth.shape[1])
    padded = np.zeros(depth.size + 2 * depth.shape[1] + 2, MM)
    for n in range(U(depth.size)):
        padded[n + width + U(1)] = pixels[n]
    counts, least, fraction = np.empty(depth.size, np.uint8), MM(least_mm), MM(share * 65536 + 1)
    for n in range(U(depth.size)):
        z, count = pixels[n], MM(0)
        tolerance = MM(least + MM(np.uint32(np.uint32(z) * np.uint32(fraction)) >> 16))
        lowest, span = MM(z - tolerance), MM(2 * tolerance)  # what is lower wraps round, past the span
        for row in range(3):
            for column in range(3):
                count = MM(count + (MM(padded[n + U(row) * width + U(column)] - lowest) <= span))
        counts[n] = count - 1
    return counts.reshape(depth.shape)


@kernel
def marked(marks: Array) -> Array:
    """`np.flatnonzero` of bytes that are 0 or 1. It skips eight at a time, and has no branch for each."""
    flat, found, count = marks.reshape(-1), np.empty(marks.size + 1, np.uint32), U(0)
    eights = flat[: len(flat) // 8 * 8].view(np.uint64)
    for eight in range(U(len(eights))):
        if eights[eight]:
            for n in range(8):
                found[count] = eight * U(8) + U(n)
                count += U(flat[eight * U(8) + U(n)])
    for n in range(8 * len(eights), len(flat)):
        found[count] = n
        count += U(flat[n])
    return found[:count]
