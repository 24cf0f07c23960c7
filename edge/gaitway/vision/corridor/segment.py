"""One person's pixels, within their region: the difference from the background, cut at Rosin's threshold."""

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, I, U, kernel
from gaitway.vision.corridor.locate import HIGHEST_M
from gaitway.vision.corridor.support import marked, support

BIN_MM = 10
BINS = 400
GREATEST_THRESHOLD_MM = 150  # someone who fills their region leaves no background peak to measure from
ABOVE_FLOOR_M = 0.025
REGION_M = 0.95
IN_FRONT_MM = 350


@kernel
def difference_histogram(depth: Array, scene: Array) -> Array:
    """Of how much nearer than the scene each pixel is. One with no reading does not differ."""
    pixels, behind, bins = depth.reshape(-1), scene.reshape(-1), np.empty(depth.size, np.uint16)
    for n in range(U(len(bins))):
        nearer = np.uint16(max(behind[n], pixels[n]) - pixels[n]) if pixels[n] else np.uint16(0)
        bins[n] = min(np.uint16(nearer // np.uint16(BIN_MM)), np.uint16(BINS))
    counts = np.zeros((2, BINS + 1), np.int64)  # two, so that a run of one bin does not wait on itself
    for n in range(U(len(bins))):
        counts[n & U(1), bins[n]] += 1
    return counts[0, :BINS] + counts[1, :BINS]


@kernel
def rosin_threshold(counts: Array) -> int:
    """The bin that lies farthest below the line from the peak to the first empty bin after the last full one."""
    peak, end = 0, 0
    for n in range(len(counts)):
        peak = n if counts[n] > counts[peak] else peak
        end = n + 1 if counts[n] else end
    corner, deepest = peak, 0
    for n in range(peak, end):
        below = counts[peak] * (end - n) - counts[n] * (end - peak)
        if below > deepest:
            corner, deepest = n, below
    return corner


@kernel
def segment(depth: Array, scene: Array, rays: Array, camera_height: float, places: Array, which: int) -> Array:
    """The region's depth, with 0 wherever it is not the person at `places[which]`. `rays` is [3, pixels]."""
    threshold = min(rosin_threshold(difference_histogram(depth, scene)) * BIN_MM, GREATEST_THRESHOLD_MM)
    pixels, behind, person = depth.reshape(-1), scene.reshape(-1), depth.flatten()
    own_x, own_y = places[which, 0], places[which, 1]
    for rival in range(len(places)):  # the person themselves is one, who takes nothing away
        rival_x, rival_y = places[rival, 0], places[rival, 1]
        for n in range(U(len(person))):
            range_m = F(pixels[n]) * F(0.001)
            x, y, z = rays[0, n] * range_m, rays[1, n] * range_m, F(camera_height) + rays[2, n] * range_m
            own, other = (x - own_x) ** 2 + (y - own_y) ** 2, (x - rival_x) ** 2 + (y - rival_y) ** 2
            mine = (own < F(REGION_M**2)) & (z > F(ABOVE_FLOOR_M)) & (z < F(HIGHEST_M))
            mine &= ((rival == which) | (own <= other)) & (I(I(behind[n]) - I(pixels[n])) >= I(max(threshold, 1)))
            person[n] *= mine
    return person.reshape(depth.shape)


@kernel
def surface(person: Array, rays: Array, camera_height: float) -> Array:
    """The person's points, without the mixed pixels that trail behind every edge."""
    pixels, solid = person.reshape(-1), support(person, 20, 0.02).reshape(-1)
    for n in range(U(len(solid))):
        solid[n] = (solid[n] >= 3) & (pixels[n] > 0)
    found = marked(solid)
    points = np.empty((len(found), 3), F)
    for n in range(U(len(found))):
        at = found[n]
        range_m = F(pixels[at]) * F(0.001)
        points[n, 0], points[n, 1] = rays[0, at] * range_m, rays[1, at] * range_m
        points[n, 2] = F(camera_height) + rays[2, at] * range_m
    return points


@kernel
def outline(person: Array, depth: Array, limit: Array, top: int, left: int) -> tuple[int, int, int, int, int, int]:
    """Counts the outline: in all, at the image's bottom, top and sides, behind the scene, and behind a mover."""
    length = at_bottom = at_top = at_side = behind_scene = behind_mover = 0
    rows, columns = person.shape
    pixels, edge = person.reshape(-1), support(person, 0, 0.4).reshape(-1)
    for n in range(U(len(edge))):
        edge[n] = (edge[n] < 8) & (pixels[n] > 0)
    for n in marked(edge):
        v, u = divmod(np.int64(n), columns)
        for side in range(4):
            down, right = (side == 0) - (side == 1), (side == 2) - (side == 3)
            if 0 <= v + down < rows and 0 <= u + right < columns and person[U(v + down), U(u + right)]:
                continue
            length += 1
            row, column = top + v + 2 * down, left + u + 2 * right  # two away, past the mixed pixel
            if row >= depth.shape[0]:
                at_bottom += 1
            elif row < 0:
                at_top += 1
            elif not 0 <= column < depth.shape[1]:
                at_side += 1
            elif 0 < depth[U(row), U(column)] < I(pixels[n]) - IN_FRONT_MM:
                row_in, column_in = v + 2 * down, u + 2 * right
                if 0 <= row_in < rows and 0 <= column_in < columns and person[row_in, column_in]:
                    continue  # their own limb
                behind_mover += depth[row, column] < limit[row, column]
                behind_scene += depth[row, column] >= limit[row, column]
    return length, at_bottom, at_top, at_side, behind_scene, behind_mover


@kernel
def stance(points: Array) -> tuple[float, float, float]:
    """x and y of the trunk, and the height of the third-highest point, which one stray pixel cannot raise."""
    first, second, height = F(0), F(0), F(0)
    for z in points[:, 2]:
        if z > height:
            first, second, height = max(first, z), max(second, min(first, z)), min(second, z)
    flat, x, y, total = points.reshape(-1), F(0), F(0), F(0)
    for n in range(U(len(points))):
        weight = F(1) if flat[U(3) * n + U(2)] > F(0.55) * height else F(0.01)
        x, y, total = x + weight * flat[U(3) * n], y + weight * flat[U(3) * n + U(1)], total + weight
    return float(x / total), float(y / total), float(height)


@kernel
def region(image: Array, box: tuple[int, int, int, int], into: Array) -> Array:
    top, bottom, left, right = box
    flat, width = into.reshape(-1), U(right - left)
    for v in range(U(bottom - top)):
        for u in range(width):
            flat[v * width + u] = image[U(top) + v, U(left) + u]
    return into


@kernel
def cut_out(
    depth: Array, scene: Array, rays: Array, camera_height: float, places: Array, which: int,
    box: tuple[int, int, int, int],
) -> tuple[Array, Array]:  # fmt: skip
    """The person's pixels within a box (top, bottom, left, right) of the whole image, and their points."""
    shape = box[1] - box[0], box[3] - box[2]
    lines = np.empty((3, shape[0] * shape[1]), F)
    for axis in range(3):
        region(rays[axis].reshape(depth.shape), box, lines[axis])
    seen, behind = region(depth, box, np.empty(shape, np.uint16)), region(scene, box, np.empty(shape, np.uint16))
    person = segment(seen, behind, lines, camera_height, places, which)
    return person, surface(person, lines, camera_height)
