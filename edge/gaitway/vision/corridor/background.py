"""The depth of the empty scene, and how it follows furniture that moves."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel

FAR_MM = 15000  # stands in where the empty scene gives no reading
NEARER = 0.88  # light that bounces off a person shifts the wall behind them by up to a tenth of its range
MIN_READING_RATE = 0.75  # for a missing reading to mean that something is there
# How long a pixel must keep a new depth, or give none, to become background.
ABSORB_OBJECT_S, ABSORB_UNCERTAIN_S, ABSORB_NEVER = 20, 600, 65535


class EmptyScene(NamedTuple):
    depth: Array  # each pixel's median in millimetres, which ignores a passer-by; 0 where readings are rare
    noise: Array
    has_reading: Array  # in nearly every frame, as have its neighbours


def measure_empty_scene(images: Sequence[Array]) -> EmptyScene:
    stack = np.array(images[:: len(images) // 30 + 1], np.float32)
    seen = (stack > 0).mean(0)
    stack[stack == 0] = np.nan
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # pixels that never read
        median = np.where(seen >= 0.25, np.nanmedian(stack, 0), 0)
    deviation = np.nan_to_num(np.minimum(np.abs(stack - median), 0.03 * median), copy=False)
    noise = np.sqrt(np.abs(cv2.blur((deviation**2).sum(0) / np.maximum(seen * len(stack), 1), (5, 5))))
    return EmptyScene(median, noise, (cv2.blur(seen, (5, 5)) >= MIN_READING_RATE) & (median > 0))


class Background:
    def __init__(self, scene: EmptyScene) -> None:
        self.depth = np.where(scene.depth > 0, np.minimum(scene.depth, FAR_MM), FAR_MM).astype(np.uint16)
        self.has_reading = scene.has_reading
        self.reading_count = np.count_nonzero(scene.has_reading)
        self._scene = scene
        self._derive()
        self._candidate = np.zeros_like(self.depth)
        self._age = np.zeros_like(self.depth)
        self._hole_age = np.zeros_like(self.depth)

    def _derive(self) -> None:
        # The scene as near as its noise brings it, to take differences from.
        self.near = np.maximum(self.depth - 2 * self._scene.noise, 0).astype(np.uint16)
        # Any reading below this is surely not the scene, whose edges flicker between near and far.
        self.limit = np.asarray(cv2.erode(self.depth, np.ones((3, 3), np.uint8)) * NEARER, np.uint16)

    def follow(self, depth: Array, timeouts_s: Array) -> None:
        """Call once a second. `timeouts_s` holds one of the `ABSORB` values for each pixel."""
        if settle(depth, timeouts_s, self.depth, self._candidate, self._age):
            self._derive()
        age_holes(depth, timeouts_s, self._hole_age)
        self.has_reading = self._scene.has_reading & (self._hole_age < timeouts_s)


@kernel
def age_holes(depth: Array, timeouts_s: Array, ages_s: Array) -> None:
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            is_hole = depth[v, u] == 0 and timeouts_s[v, u] != ABSORB_NEVER
            ages_s[v, u] = min(ages_s[v, u] + 1, ABSORB_UNCERTAIN_S) if is_hole else 0


@kernel
def settle(depth: Array, timeouts_s: Array, scene: Array, candidate: Array, age: Array) -> bool:
    changed = False
    for v in range(depth.shape[0]):
        for u in range(depth.shape[1]):
            z = float(depth[v, u])
            if z == 0 or z >= FAR_MM:
                continue
            is_changed = abs(z - candidate[v, u]) > 0.04 * z
            if timeouts_s[v, u] == ABSORB_NEVER:
                age[v, u] *= is_changed  # what a passer-by covers keeps its age, to be absorbed with the rest
            elif abs(z - scene[v, u]) < 0.04 * z:
                age[v, u] = 0
            elif is_changed:
                candidate[v, u], age[v, u] = z, 0
            elif age[v, u] < timeouts_s[v, u]:
                age[v, u] += 1
            else:
                scene[v, u], age[v, u], changed = z, 0, True
    return changed
