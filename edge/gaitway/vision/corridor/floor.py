"""Finding the floor in a depth camera's view of the empty scene."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array

CAMERA_HEIGHT_M = 0.6, 4.5
LEAST_UPRIGHTNESS = 0.5  # the camera may tip or roll by 60°
TOLERANCE = 0.015  # of the camera's height, so that depth in the wrong units still shows a floor
LEAST_SHARE = 0.04
GUESSES, SAMPLES = 600, 2500
MAX_PLANE_COUNT = 7  # three walls, the floor, the ceiling and some furniture
PLANE_TOLERANCE = 0.008  # of a point's depth
MIN_PLANE_POINT_COUNT = 60
MIN_FLOOR_SIZE_M = 1.0, 2.0  # larger than a desk
MAX_UNEXPLAINED_FRACTION = 0.03
NO_FLOOR = (
    "no floor is in view; mount the camera upright and tip it down. If it already is, the floor gives reflections or "
    "no depth readings, as a shiny, wet or black one does; lay a matt runner along the lane"
)


class Floor(NamedTuple):
    rotation: Array  # camera to world: x along the view, y to the left, z up
    camera_height: float


class Plane(NamedTuple):
    normal: Array  # towards the camera
    distance_m: float  # from the camera


def find_floor(points: Array) -> Floor:
    """The floor among [N, 3] points in the camera's frame."""
    if len(points) < 100:
        raise BadInput("background", "it has almost no depth readings")
    plane = find_lowest_plane(points) or find_remnant_plane(points)
    if plane is None:
        raise BadInput("background", NO_FLOOR)
    up, height = plane
    if not CAMERA_HEIGHT_M[0] <= height <= CAMERA_HEIGHT_M[1]:
        raise BadInput("background", f"it puts the camera {height:.3g} m above the floor; is the depth in millimetres?")
    ahead = np.array([0.0, 0.0, 1.0]) - up[2] * up
    ahead /= np.linalg.norm(ahead)
    return Floor(np.stack([ahead, np.cross(up, ahead), up]), height)


def sample_planes(points: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """The normals and distances of planes through random triples of `points`."""
    a, b, c = points[rng.integers(len(points), size=(3, GUESSES))]
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    normals *= -np.sign((normals * a).sum(1, keepdims=True))
    return normals, -(normals * a).sum(1)


def refine_plane(points: Array, plane: Plane) -> Plane:
    up, height = plane
    for tolerance in (TOLERANCE, TOLERANCE, TOLERANCE / 2, TOLERANCE / 2):
        on_floor = points[np.abs(points @ up + height) < tolerance * height]
        normal = np.linalg.eigh(np.cov(on_floor.T))[1][:, 0]
        up = normal * np.sign(normal @ up)
        height = -float(on_floor.mean(0) @ up)
    return Plane(up, height)


def find_lowest_plane(points: Array) -> Plane | None:
    """The large, level plane with nothing beneath it."""
    rng = np.random.default_rng(0)
    sample = points[rng.integers(len(points), size=SAMPLES)]
    low = sample[sample[:, 1] / sample[:, 2] >= np.median(sample[:, 1] / sample[:, 2])]
    ups, heights = sample_planes(low, rng)
    level = sample @ ups.T / np.maximum(heights, 1e-9) + 1
    support = (np.abs(level) < TOLERANCE).mean(0) - (level < -6 * TOLERANCE).mean(0)
    support[-ups[:, 1] < LEAST_UPRIGHTNESS] = 0
    best = int(np.argmax(support * ups[:, 1] ** 2))  # of a floor and a facing wall, the floor is the more level
    return refine_plane(points, Plane(ups[best], float(heights[best]))) if support[best] >= LEAST_SHARE else None


def find_remnant_plane(points: Array) -> Plane | None:
    """What is left of a shiny floor. It is too small to stand out until the walls have been taken away."""
    candidates = [plane for plane, inliers in extract_planes(points) if is_floor(plane, inliers, points)]
    return min(candidates, key=lambda plane: plane.normal[1], default=None)


def extract_planes(points: Array) -> Iterator[tuple[Plane, Array]]:
    """Each plane with its inliers, largest first."""
    rng = np.random.default_rng(0)
    for _ in range(MAX_PLANE_COUNT):
        if len(points) < MIN_PLANE_POINT_COUNT:
            return
        sample = points[rng.integers(len(points), size=SAMPLES)]
        normals, distances_m = sample_planes(sample, rng)
        support = (np.abs(sample @ normals.T + distances_m) < PLANE_TOLERANCE * sample[:, 2:]).mean(0)
        best = int(np.argmax(support * (distances_m > 0.1)))  # a plane through the camera is a row of pixels
        if support[best] * len(points) < MIN_PLANE_POINT_COUNT:
            return
        plane = refine_plane(points, Plane(normals[best], float(distances_m[best])))
        residuals = np.abs(points @ plane.normal + plane.distance_m) / points[:, 2]
        yield plane, points[residuals < PLANE_TOLERANCE]
        points = points[residuals > 2 * PLANE_TOLERANCE]


def is_floor(plane: Plane, inliers: Array, points: Array) -> bool:
    """A floor's reflections are seen through it, and what lies beneath a desk is seen around it."""
    if -plane.normal[1] < LEAST_UPRIGHTNESS or len(inliers) < MIN_PLANE_POINT_COUNT:
        return False
    axes = np.linalg.svd(plane.normal[None])[2][1:].T
    outline = cv2.convexHull((inliers @ axes).astype(np.float32))
    if np.less(sorted(cv2.minAreaRect(outline)[1]), MIN_FLOOR_SIZE_M).any():
        return False
    sample = points[:: len(points) // SAMPLES + 1]
    drops = -(sample @ plane.normal) / plane.distance_m  # 1 on the plane
    is_beneath = drops > 1 + 6 * TOLERANCE
    crossings = (sample[is_beneath] / drops[is_beneath, None]) @ axes
    outside_count = sum(cv2.pointPolygonTest(outline, crossing, False) < 0 for crossing in crossings.tolist())
    return bool(outside_count <= max(len(crossings) / 2, MAX_UNEXPLAINED_FRACTION * len(sample)))
