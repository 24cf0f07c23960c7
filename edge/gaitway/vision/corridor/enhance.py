"""The paper's depth enhancement, stage by stage. Each stage clears pixels of one person's depth, in place."""

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel

FLUCTUATION_MM = 1500
LEAST_POINTS = 11
LEAST_FILL = 0.9
GROUP_GAP_MM = 50
OFF_LINE_MM = 100


def enhance(person: Array, slopes: Array) -> Array:
    """`slopes` is each pixel's x / z and y / z in the camera's frame."""
    depth = person.copy()
    drop_far_from_mean(depth)
    keep_largest_blob(depth)
    x, y = (np.ascontiguousarray(depth * slopes[..., axis]) for axis in (0, 1))
    stray = off_line(x, depth) | off_line(y.T.copy(), depth.T.copy()).T
    depth[stray] = 0
    keep_largest_blob(depth)
    return depth


@kernel
def drop_far_from_mean(depth: Array) -> None:
    pixels = depth.reshape(-1)
    total = count = 0.0
    for z in pixels:
        total, count = total + z, count + (z > 0)
    for n in range(len(pixels)):
        if abs(pixels[n] - total / max(count, 1.0)) > FLUCTUATION_MM:
            pixels[n] = 0


@kernel
def keep_largest_blob(depth: Array) -> None:
    """Pixels that touch at a corner are joined."""
    rows, columns = depth.shape
    labels = np.zeros((rows, columns), np.int32)
    queue = np.empty(depth.size, np.int32)
    label = largest = most = 0
    for start in range(depth.size):
        if not depth[start // columns, start % columns] or labels[start // columns, start % columns]:
            continue
        label += 1
        labels[start // columns, start % columns], queue[0] = label, start
        done, size = 0, 1
        while done < size:
            v, u = divmod(queue[done], columns)
            done += 1
            for row in range(max(v - 1, 0), min(v + 2, rows)):
                for column in range(max(u - 1, 0), min(u + 2, columns)):
                    if depth[row, column] and not labels[row, column]:
                        labels[row, column], queue[size] = label, row * columns + column
                        size += 1
        if size > most:
            largest, most = label, size
    for v in range(rows):
        for u in range(columns):
            if labels[v, u] != largest:
                depth[v, u] = 0


@kernel
def off_line(values: Array, depth: Array) -> Array:
    """Marks, in each well-filled row, the values far from a line fitted to its largest unbroken group."""
    stray = np.zeros(depth.shape, np.bool_)
    at = np.empty(depth.shape[1], np.int64)
    for v in range(depth.shape[0]):
        count = 0
        for u in range(depth.shape[1]):
            at[count] = u
            count += depth[v, u] > 0
        if count < LEAST_POINTS or count < LEAST_FILL * (at[count - 1] - at[0] + 1):
            continue
        first = size = start = 0
        for n in range(1, count + 1):
            if n == count or abs(values[v, at[n]] - values[v, at[n - 1]]) > GROUP_GAP_MM:
                if n - start > size:
                    first, size = start, n - start
                start = n
        if size < LEAST_POINTS:
            continue
        su = sv = suu = suv = 0.0
        for u in at[first : first + size]:
            su, sv, suu, suv = su + u, sv + values[v, u], suu + u * u, suv + u * values[v, u]
        slope = (size * suv - su * sv) / (size * suu - su * su)
        for u in at[:count]:
            stray[v, u] = abs(values[v, u] - (sv + slope * (size * u - su)) / size) > OFF_LINE_MM
    return stray
