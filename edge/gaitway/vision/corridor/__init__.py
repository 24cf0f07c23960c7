"""Seeing with one depth camera that faces the walker."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from typing import Self

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array, Frame
from gaitway.rig import Calibration
from gaitway.vision.body import Body, Cutout, RearSurface
from gaitway.vision.corridor.absorption import AbsorptionPolicy
from gaitway.vision.corridor.background import Background, measure_empty_scene
from gaitway.vision.corridor.dropout import fill_dropouts
from gaitway.vision.corridor.enhance import enhance
from gaitway.vision.corridor.floor import find_floor
from gaitway.vision.corridor.locate import LEAST_PIXELS, locate, sure_foreground
from gaitway.vision.corridor.rear_surface import measure_rear_surface
from gaitway.vision.corridor.segment import cut_out, outline, stance
from gaitway.vision.shape import MIN_PERSON_HEIGHT_M

LEAST_FOCAL = 110  # pixels: 3 cm at 3.3 m. Finer images are thinned out towards this.
MARGIN_M = 0.25  # around what is surely foreground, to take in feet and hands
HIDDEN_SHARE = 0.12  # of the outline
MAX_SIDE_FRACTION = 0.08  # of the outline: an elbow at the side of the image
MAX_FILLED_FRACTION = 0.3  # a body with more is too uncertain to measure
FLARE_M = 1.6  # someone this near scatters light in the lens, and the walls beside them seem to come forward
STRIDE_REACH_M = 0.25
SPECK_M2 = 0.12  # anything smaller, in plain view, is flicker in a hole of the background
MAX_REAR_FPS = 18  # faster frames repeat the same noise
MAX_REAR_RANGE_M = 5.5  # any farther, noise blurs one surface into the next


class CorridorVision:
    def __init__(self, camera: Calibration, background: Sequence[Frame]) -> None:
        if not background:
            raise BadInput("background", "a corridor needs a recording of the empty scene")
        self.camera = camera
        self.step = max(1, int(camera.matrix[0, 0] / LEAST_FOCAL / 1.25))
        self.focal = float(np.sqrt(camera.matrix[0, 0] * camera.matrix[1, 1])) / self.step
        pixels = np.dstack(np.meshgrid(np.arange(0, camera.width, self.step), np.arange(0, camera.height, self.step)))
        slopes = cv2.undistortPoints(pixels.reshape(-1, 1, 2).astype(float), camera.matrix, camera.distortion)
        self._slopes = slopes.reshape(pixels.shape)
        rays = np.dstack([self._slopes, np.ones(pixels.shape[:2])])
        self._scene = measure_empty_scene([self._thinned(frame) for frame in background])
        self.floor = find_floor((rays * self._scene.depth[..., None] / 1000)[self._scene.depth > 0])
        self._rays = (self.floor.rotation @ rays.reshape(-1, 3).T).astype(np.float32)  # [3, pixels]
        # The plane of the image's bottom row, as its rise for each metre along x and y. The second is the roll's.
        (ahead, left, up), right = self._rays[:, -rays.shape[1] // 2].tolist(), self.floor.rotation[:, 0]
        normal = np.cross((max(ahead, 1e-3), left, up), right)
        self._bottom_slopes = (-normal[:2] / normal[2]).tolist()
        self._reset_state()

    def _reset_state(self) -> None:
        self._background, self._followed = Background(self._scene), -math.inf
        self._absorption = AbsorptionPolicy(self._scene.depth.shape)
        self._rear_measured_at = -math.inf
        self._before: list[tuple[float, float]] = []

    def afresh(self) -> Self:
        fresh = copy.copy(self)
        fresh._reset_state()
        return fresh

    def see(self, frame: Frame) -> list[Body]:
        raw_depth = self._thinned(frame)
        depth = fill_dropouts(raw_depth, self._background, self._rays, self.floor.camera_height, self.focal)
        seeds = sure_foreground(depth, self._background.limit, self._rays, self.floor.camera_height, self.focal)
        places = locate(seeds)
        is_rear_due = not 0 < frame.time - self._rear_measured_at < 1 / MAX_REAR_FPS
        self._rear_measured_at = frame.time if is_rear_due else self._rear_measured_at
        bodies = [body for n in range(len(places)) if (body := self._body(depth, raw_depth, places, n, is_rear_due))]
        if any(math.hypot(*body.position) < FLARE_M for body in bodies):
            bodies = [body for body in bodies if not body.hidden or self._was_there(body)]
        self._before = [body.position for body in bodies if body.height > MIN_PERSON_HEIGHT_M]
        if frame.time - self._followed >= 1:
            self._followed = frame.time
            self._background.follow(raw_depth, self._absorption.compute_timeouts(bodies))
        return bodies

    def project(self, points: Array) -> Array:
        seen = (points - (0, 0, self.floor.camera_height)) @ self.floor.rotation
        return cv2.projectPoints(seen, np.zeros(3), np.zeros(3), self.camera.matrix, self.camera.distortion)[0][:, 0]

    def _was_there(self, body: Body) -> bool:
        return any(math.dist(body.position, before) < 0.5 for before in self._before)

    def _thinned(self, frame: Frame) -> Array:
        """The kernels trust this size."""
        camera, images = self.camera, frame.images
        if len(images) != 1 or images[0].shape != (camera.height, camera.width) or images[0].dtype != np.uint16:
            raise BadInput("frame", f"this corridor needs one image of {camera.width}×{camera.height}, as 16-bit depth")
        return np.ascontiguousarray(images[0][:: self.step, :: self.step])

    def _body(self, depth: Array, raw_depth: Array, places: Array, which: int, is_rear_due: bool) -> Body | None:
        x, y, top, bottom, left, right = places[which].tolist()
        spacing = math.hypot(x, y, self.floor.camera_height - 1) / self.focal
        margin = MARGIN_M / spacing + 2
        top, left = int(max(top - 1.5 * margin, 0)), int(max(left - margin / 2, 0))
        bottom, right = min(int(bottom + margin), depth.shape[0]), min(int(right + margin / 2), depth.shape[1])
        scene, box = self._background.near, (top, bottom, left, right)
        person, points = cut_out(depth, scene, self._rays, self.floor.camera_height, places, which, box)
        if len(points) < LEAST_PIXELS:
            return None
        x, y, height = stance(points)
        length, at_bottom, at_top, at_side, behind_scene, behind_mover = outline(
            person, depth, self._background.limit, top, left
        )
        at_edge = at_top or at_side > MAX_SIDE_FRACTION * length
        hidden = behind_mover + (behind_scene if height > MIN_PERSON_HEIGHT_M else 0) > HIDDEN_SHARE * length
        if len(points) * spacing**2 < SPECK_M2 and not (at_bottom or at_edge or behind_mover):
            return None
        filled_fraction = 0.0
        if depth is not raw_depth:
            measured_count = np.count_nonzero(raw_depth[top:bottom, left:right][person > 0])
            filled_fraction = 1 - float(measured_count / np.count_nonzero(person))
        cutout = Cutout(top * self.step, left * self.step, person, self.step)
        enhanced = partial(enhanced_cutout, cutout, self._slopes[top:bottom, left:right])
        slope_x, slope_y = self._bottom_slopes
        seen_above = math.inf if at_edge else self.floor.camera_height + slope_x * (x - STRIDE_REACH_M) + slope_y * y
        whole = not (at_bottom or at_edge)
        return Body(
            points,
            spacing,
            (x, y),
            height,
            whole,
            hidden or filled_fraction > MAX_FILLED_FRACTION,
            (cutout,),
            enhanced=enhanced,
            seen_above=seen_above,
            project=self.project,
            is_surface=True,
            filled_fraction=filled_fraction,
            rear=self._measure_rear(raw_depth, box, points, x, y, height) if is_rear_due else None,
        )

    def _measure_rear(
        self, depth: Array, box: tuple[int, int, int, int], points: Array, x: float, y: float, height_m: float
    ) -> RearSurface | None:
        if height_m < MIN_PERSON_HEIGHT_M or not FLARE_M < math.hypot(x, y) < MAX_REAR_RANGE_M:
            return None
        limit, camera_height = self._background.limit, self.floor.camera_height
        pixel_counts, area_m2, shoulder_spread_m = measure_rear_surface(
            depth, limit, self._rays, camera_height, self.focal, box, points, x, y, height_m
        )
        pixel_counts *= min(LEAST_FOCAL / self.focal, 1) ** 2  # finer pixels are not more independent evidence
        return RearSurface(pixel_counts, area_m2, shoulder_spread_m)


def enhanced_cutout(cutout: Cutout, slopes: Array) -> Cutout:
    return cutout._replace(pixels=enhance(cutout.pixels, slopes))
