"""Each camera's delay, from a walk.

Timestamps say when pictures left a camera, not how long it held them first. But the rays from all cameras to a
walker's head meet only if they are taken at one moment: at walking pace, 10 ms parts them by more than a centimetre.
"""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration, Rig

MOST_DELAY_S = 0.6
MOMENT_S = 0.05
LONGEST_GAP_S = 0.22  # in a trail, that is bridged
LEAST_VIEWS, LEAST_MOMENTS, LEAST_TRAVEL_M = 3, 15, 1.0
HEAD_HEIGHT_M = 1.0, 2.3
MISS_M = 0.03  # beyond this a ray counts for ever less
MOST_MISS_M = 0.04  # at the median
MEMORY = 0.96  # how much earlier walks count for, at each new one
INERTIA = 0.5  # in (m/s)²: holds a delay that no walk says anything about
GIVEN = 5.0  # how firm the delays that it starts from are: as after a walk or two
SURPRISE_S = 0.05  # a walk that differs by more disputes the delays

Trail = Array  # [N, 3]: time, and the head's column and row in one camera


class Fit(NamedTuple):
    delays: Array
    information: Array  # how firmly the walk fixes them
    miss: float  # metres

    def disputes(self, delays: Array) -> bool:
        change = self.delays - delays
        return bool(change @ self.information @ change > SURPRISE_S**2 * self.information.trace() / len(delays))


class Delays:
    def __init__(self, rig: Rig, seconds: Sequence[float] | None) -> None:
        self.seconds = np.array(seconds or [0] * len(rig.cameras), float)
        self.walks = 0
        self.swapped: tuple[str, ...] = ()
        self._cameras = rig.cameras
        self._odd: Fit | None = None  # the latest walk, if it disputed the delays
        self._information = (np.eye(len(rig.cameras)) - 1 / len(rig.cameras)) * (GIVEN if seconds else 0)

    def learn(self, trails: Sequence[Trail]) -> None:
        """From one walk, with a trail for each camera. One whose rays cannot be made to meet changes nothing."""
        found = fit(self._cameras, trails, self.seconds)
        if found is None:
            return
        if found.miss > MOST_MISS_M:
            self.swapped = self._exchanged(trails, found.miss) or self.swapped
            return
        odd, self._odd = self._odd, None
        self.walks, self.swapped = self.walks + 1, ()
        if self._information.any() and found.disputes(self.seconds):
            # One walk can mislead, as when a hand or a shadow is taken for the head. Two that agree show a change.
            if odd is None or found.disputes(odd.delays):
                self._odd = found
                return
            self.seconds, self._information = odd.delays, odd.information
        self._information = MEMORY * self._information + found.information
        firmness = self._information + INERTIA * np.eye(len(trails))
        self.seconds = self.seconds + np.linalg.solve(firmness, found.information @ (found.delays - self.seconds))
        self.seconds -= self.seconds.min()

    def _exchanged(self, trails: Sequence[Trail], miss: float) -> tuple[str, ...]:
        """The cameras which, put in one another's places, make the rays meet."""
        count = len(trails)
        pairs = ([{a: b, b: a}.get(n, n) for n in range(count)] for a, b in combinations(range(count), 2))
        moved: dict[tuple[str, ...], float] = {}
        for order in list(permutations(range(count)))[1:] if count <= 4 else pairs:
            found = fit([self._cameras[n] for n in order], trails, self.seconds)
            if found and found.miss < min(MOST_MISS_M, miss / 2):
                names = tuple(self._cameras[n].name for n in range(count) if order[n] != n)
                moved[names] = min(found.miss, moved.get(names, miss))
        return min(moved, key=moved.__getitem__, default=())


def fit(cameras: Sequence[Calibration], trails: Sequence[Trail], delays: Array) -> Fit | None:
    """Gauss-Newton on the distances by which the rays miss. None if the walk is too short to tell."""
    if sum(len(trail) > 2 for trail in trails) < LEAST_VIEWS:
        return None
    views = [View(camera, trail) for camera, trail in zip(cameras, trails, strict=True)]
    origins = np.array([view.origin for view in views])
    times = np.concatenate([trail[:, 0] for trail in trails])
    moments = np.arange(times.min() - MOST_DELAY_S, times.max(), MOMENT_S)
    for _ in range(12):
        rays, turning, seen = (
            np.stack(each, axis=1)
            for each in zip(*(v.at(moments + d) for v, d in zip(views, delays, strict=True)), strict=True)
        )
        enough = seen.sum(axis=1) >= LEAST_VIEWS
        if enough.sum() < LEAST_MOMENTS:
            return None
        rays, turning, seen = rays[enough], turning[enough], seen[enough]  # [moment, camera, …]
        across = (np.eye(3) - rays[..., None] * rays[..., None, :]) * seen[..., None, None]
        meeting = np.linalg.inv(across.sum(axis=1) + 1e-9 * np.eye(3))
        heads = np.einsum("tij,tcjk,ck->ti", meeting, across, origins)
        reach = heads[:, None] - origins
        misses = np.einsum("tcij,tcj->tci", across, reach)
        miss = np.sqrt((misses**2).sum(axis=(1, 2)) / seen.sum(axis=1))
        weights = 1 / (1 + (miss / max(MISS_M, float(np.median(miss)))) ** 2) ** 2
        # How fast each ray sweeps past the head as its delay grows, less what moving the head would make up for.
        sweep = turning * ((reach * rays).sum(axis=2) * seen)[..., None]
        information = np.diag(np.einsum("t,tci,tci->c", weights, sweep, sweep))
        information -= np.einsum("t,tci,tij,tdj->cd", weights, sweep, meeting, sweep, optimize=True)
        centring = np.diag(seen.any(axis=0)) - np.outer(seen.any(axis=0), seen.any(axis=0)) / seen.any(axis=0).sum()
        information = centring @ information @ centring  # a delay that all share cannot be seen
        pull = centring @ np.einsum("t,tci,tci->c", weights, sweep, misses)
        step = np.linalg.solve(information + INERTIA * np.eye(len(views)), pull)
        delays = delays + step
        if np.abs(step).max() < 5e-4:
            break
    travel = np.linalg.norm(np.subtract(*np.percentile(heads[:, :2], [90, 10], axis=0)))
    plausible = HEAD_HEIGHT_M[0] < np.median(heads[:, 2]) < HEAD_HEIGHT_M[1] and np.ptp(delays) <= MOST_DELAY_S
    if travel < LEAST_TRAVEL_M and np.median(miss) <= MOST_MISS_M:
        return None
    return Fit(delays, information, float(np.median(miss)) if plausible else np.inf)


class View:
    """A trail as rays from a camera."""

    def __init__(self, camera: Calibration, trail: Trail) -> None:
        assert camera.rvec is not None and camera.tvec is not None
        rotation = cv2.Rodrigues(camera.rvec)[0]
        self.origin = -rotation.T @ camera.tvec
        if len(trail) <= 2:
            trail = np.array([[-2.0, 0, 0], [-1.0, 0, 0]])  # nothing but a gap
        flat = cv2.undistortPoints(trail[:, None, 1:].copy(), camera.matrix, camera.distortion).reshape(-1, 2)
        rays = np.column_stack([flat, np.ones(len(flat))]) @ rotation
        self._times, self._rays = trail[:, 0], rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def at(self, times: Array) -> tuple[Array, Array, Array]:
        """The rays, how fast they turn, and whether the head was seen then."""
        after = np.searchsorted(self._times, times).clip(1, len(self._times) - 1)
        start, end = self._times[after - 1], self._times[after]
        seen = (start <= times) & (times <= end) & (end - start <= LONGEST_GAP_S)
        turning = (self._between(times + LONGEST_GAP_S) - self._between(times - LONGEST_GAP_S)) / (2 * LONGEST_GAP_S)
        return self._between(times), turning, seen

    def _between(self, times: Array) -> Array:
        rays = np.column_stack([np.interp(times, self._times, axis) for axis in self._rays.T])
        return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))
