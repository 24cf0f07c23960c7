"""The space that a room's cameras share, as cells of a few voxels with their places in every image."""

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.rig import Rig
from gaitway.vision.room.view import TILE, View

VOXEL_M = 0.03
VOXEL_RANGE_M = 0.01, 0.15
CAMERA_RANGE = 3, 16
CELL_M = 0.12
CEILING_M = 2.28
MOST_CELL_VIEWS = 8_000_000  # cells times cameras, at 11 bytes each: 19 m square with 16 cameras
WIDEST_RIG_M = 40.0
HIGHEST_CAMERA_M = 12.0

QUORUM = 3  # cameras that must see a voxel
STANDING_M = 0.1, 1.0, 1.85  # the zone is where they see all of these heights
LEAST_PIXELS_PER_M = 25
LEAST_CROSSING = np.sin(np.radians(35))  # views from one direction carve no depth
SURVEY_M = 0.2
STRIDE_M = 0.4  # limbs are carved this far outside the zone, where the cameras allow
SMALLEST_ZONE_M2 = 0.5


class Space:
    """Tables are indexed by cell (x, y, z), then by camera. The outermost cells are never carved."""

    def __init__(self, rig: Rig, voxel: float = VOXEL_M) -> None:
        if not CAMERA_RANGE[0] <= len(rig.cameras) <= CAMERA_RANGE[1]:
            raise BadInput("calibration", f"a room needs 3 to 16 cameras, and this one has {len(rig.cameras)}")
        if not VOXEL_RANGE_M[0] <= voxel <= VOXEL_RANGE_M[1]:
            raise BadInput("voxel size", f"it must be from {VOXEL_RANGE_M[0]} to {VOXEL_RANGE_M[1]} m, not {voxel}")
        self.narrowed = rig.zone is not None
        self.views = [View(camera) for camera in rig.cameras]
        self.zone = find_zone(self.views, rig.zone)  # [N, 2] corners on the floor
        for view in self.views:
            view.thin_out(float(np.linalg.norm(view.position - (*self.zone.mean(axis=0), 1))))
        self.voxel, self.split = voxel, max(1, round(CELL_M / voxel))  # voxels along a cell's side
        self.cell = cell = voxel * self.split
        low = np.floor((self.zone.min(axis=0) - STRIDE_M) / cell) - 1
        high = np.ceil((self.zone.max(axis=0) + STRIDE_M) / cell) + 1
        self.origin = np.array([*low * cell, -cell])  # the lowest corner of the first cell
        self.shape = int(high[0] - low[0]), int(high[1] - low[1]), round(CEILING_M / cell) + 2
        if np.prod(self.shape) * len(self.views) > MOST_CELL_VIEWS:
            size = " by ".join(f"{side * cell:.0f}" for side in high - low)
            raise BadInput("calibration", f"{size} m is too much for {len(self.views)} cameras; narrow the zone")
        self.tile_shape = tuple(max(-(-view.shape[axis] // TILE) for view in self.views) for axis in (0, 1))
        self.image_shapes = np.array([view.shape for view in self.views])
        self._tabulate(rig.zone)

    def _tabulate(self, narrowed: Array | None) -> None:
        centres = ((np.moveaxis(np.indices(self.shape), 0, -1) + 0.5) * self.cell + self.origin).astype(np.float32)
        table = *self.shape, len(self.views)
        self.pixels = np.empty((*table, 2), np.float32)  # of each cell's centre
        self.spans = np.empty(table, np.uint8)  # a cell's width in pixels; 0 where this camera does not see it
        self.tiles = np.empty(table, np.uint16)
        for n, view in enumerate(self.views):
            pixels, scale, inside = view.project(centres)
            span = scale * self.cell
            inside &= (np.minimum(pixels, np.array(view.shape[::-1], np.float32) - pixels).min(-1) > span / 2) & (
                span < 255
            )
            self.pixels[..., n, :], self.spans[..., n] = pixels, np.where(inside, np.maximum(span + 0.5, 1), 0)
            column, row = np.moveaxis(np.where(inside[..., None], pixels + 0.5, 0).astype(int) // TILE, -1, 0)
            self.tiles[..., n] = row * self.tile_shape[1] + column
        floor = centres[:, :, 0, :2]
        near = depth_in(self.zone, floor) >= -STRIDE_M
        if narrowed is not None:
            near &= depth_in(narrowed, floor) >= 0
        usable = near[..., None] & (np.count_nonzero(self.spans, axis=-1) >= QUORUM)
        usable[[0, -1]] = usable[:, [0, -1]] = usable[..., [0, -1]] = False
        self.usable = usable
        solid = usable | (np.arange(self.shape[2]) == 0)  # the floor cuts nobody
        self.rim = ~np.all([np.roll(solid, by, axis) for by in (-1, 1) for axis in range(3)], axis=0)

    def layer(self, height: float) -> int:
        return 1 + int(height / self.cell)


def depth_in(polygon: Array, points: Array) -> Array:
    """How far inside it each point is; negative outside."""
    corners = np.asarray(polygon, np.float32)
    depths = [cv2.pointPolygonTest(corners, point, True) for point in points.reshape(-1, 2).tolist()]
    return np.reshape(depths, points.shape[:-1])


def find_zone(views: list[View], narrowed: Array | None) -> Array:
    """The outline of the floor on which enough cameras, from enough directions, see a whole person."""
    places = np.array([view.position for view in views])
    middle = np.median(places[:, :2], axis=0)
    for view in views:
        if not 0 < view.position[2] < HIGHEST_CAMERA_M or np.hypot(*view.position[:2] - middle) > WIDEST_RIG_M / 2:
            place = ", ".join(f"{value:.1f}" for value in view.position)
            raise view.misfit(f"it puts the camera at ({place}); poses must be in metres, with z up and the floor at 0")
    steps = np.arange(-1, 1, SURVEY_M / (reach := 2 + 2 * np.hypot(*(places[:, :2] - middle).T).max())) * reach
    floor = np.stack(np.meshgrid(steps + middle[0], steps + middle[1]), -1).astype(np.float32)
    standing = np.stack([np.insert(floor, 2, height, axis=-1) for height in STANDING_M])
    sees = np.array(
        [inside & (scale > LEAST_PIXELS_PER_M) for _, scale, inside in (v.project(standing) for v in views)]
    )
    watching = sees[:, 1]
    bearings = [np.arctan2(*(floor - place[:2]).T).T for place in places]
    crossed = np.zeros(floor.shape[:2], bool)
    for a in range(len(views)):
        for b in range(a):
            crossed |= watching[a] & watching[b] & (np.abs(np.sin(bearings[a] - bearings[b])) > LEAST_CROSSING)
    shared = crossed & (sees.sum(axis=0) >= QUORUM).all(axis=0)
    if not (watching & (shared if shared.any() else crossed)).any(axis=(1, 2)).all():
        stray = views[int((watching & (shared if shared.any() else crossed)).sum(axis=(1, 2)).argmin())]
        raise stray.misfit("this camera does not look at the floor that the others share; calibrate them together")
    if shared.any():  # views also overlap beyond the walls, which are about as far out as the cameras
        counts = watching.sum(axis=0) * shared
        best = floor[counts == counts.max()]
        heart = best[np.hypot(*(best - middle).T).argsort()[: len(best) // 2 + 1]].mean(axis=0)
        shared &= np.hypot(*(places[:, :2] - heart).T).max() >= np.hypot(*(floor - heart).T).T
    if shared.sum() * SURVEY_M**2 < SMALLEST_ZONE_M2:
        names = ", ".join(view.name for view in views)
        raise BadInput("calibration", f"there is no floor on which three of {names} see a whole person")
    if narrowed is not None:
        shared[shared] = depth_in(narrowed, floor[shared]) >= 0
        if shared.sum() * SURVEY_M**2 < SMALLEST_ZONE_M2:
            raise BadInput("calibration", "the zone lies outside the floor that the cameras share")
    outline = max(
        cv2.findContours(shared.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea
    )
    columns, rows = cv2.approxPolyDP(outline, 0.9, True)[:, 0].T
    return np.asarray(floor[rows, columns], float)
