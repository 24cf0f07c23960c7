"""A few hundred points of the empty scene, which tell cheaply whether a camera is covered or has moved."""

from collections.abc import Sequence
from typing import Literal, Protocol

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel

Verdict = Literal["ok", "covered", "moved"]

ROWS, COLUMNS = 15, 20
AGREES, AGAINST, HIDDEN = 0, 1, 2
LEAST_JURY = 12  # fewer prove nothing
MAJORITY = 0.65
QUORUM = 0.7  # the few landmarks left beside a near walker are bent by the light that the walker scatters
RETIRE_AFTER_S = 30.0

LEAST_SEEN = 0.25
IN_FRONT = 0.75  # of the distance: anything nearer is a person or a thing, and has no vote
LEAST_SLOPE = 0.03  # of the distance, from one landmark to the next
SHIFT = 0.025  # of the distance, beyond the noise
FLOOR_SHIFT = 0.022  # when all the floor goes one way: twice what a real sensor drifted between recordings

LEAST_EDGE = 14  # grey levels
LEAST_CONTRAST = 0.12  # of the empty scene's
EDGE_REACH = 1 / 320  # of the image's width, to each side of an edge


class Landmarks(Protocol):
    places: Array  # to `take` from an image

    def judge(self, time: float, sample: Array) -> Verdict: ...


class Juries:
    """Any one of them can find that the camera has moved.

    Landmarks that stay changed while the rest agree lose their vote, since they were on furniture. At most half of a
    jury may retire, so a camera that creeps is found out in the end.
    """

    def __init__(self, sizes: Sequence[int]) -> None:
        self._bounds = np.cumsum([0, *sizes])
        self.votes = np.zeros(self._bounds[-1], np.uint8)
        self._serving = np.ones(len(self.votes), bool)
        self._steady = np.zeros(len(self.votes), bool)  # changed at every check since the last review
        self._reviewed = -np.inf

    def verdict(self, time: float) -> Verdict:
        if any_majority(self.votes, self._bounds, self._serving, self._steady):
            self._steady[:] = False
            return "moved"
        if time >= self._reviewed + RETIRE_AFTER_S:
            for serving, steady in zip(
                *(np.split(a, self._bounds) for a in (self._serving, self._steady)), strict=True
            ):
                if steady.sum() <= len(steady) / 2:
                    serving[:] = ~steady
            self._steady, self._reviewed = self.votes != AGREES, time
        return "ok"


@kernel
def any_majority(votes: Array, bounds: Array, serving: Array, steady: Array) -> bool:
    found = False
    for jury in range(len(bounds) - 1):
        members = voters = against = 0
        for n in range(bounds[jury], bounds[jury + 1]):
            members += serving[n]
            voters += serving[n] and votes[n] != HIDDEN
            against += serving[n] and votes[n] == AGAINST
            steady[n] = steady[n] and votes[n] != AGREES
        found = found or (voters >= LEAST_JURY and against > MAJORITY * max(voters, QUORUM * members))
    return found


class DepthLandmarks:
    """People and things come in front of the scene. Only a camera that moves shifts most of what is left."""

    def __init__(self, empty: Sequence[Array]) -> None:
        cells = np.ravel_multi_index(grid(empty[0].shape), empty[0].shape)
        readings = np.array([image.take(cells) for image in empty], float)
        depth, spread = np.median(readings, axis=0), np.ptp(readings, axis=0)
        steady = (readings.min(axis=0) > 0) & (spread < 0.1 * depth)
        # A tilt leaves side walls at their depth, and a pan leaves the floor, so each has its own jury.
        down, across = np.reshape(np.gradient(depth.reshape(ROWS, COLUMNS)), (2, -1))
        floor = steady & (-down > np.maximum(np.abs(across), LEAST_SLOPE * depth))
        walls = steady & (np.abs(across) > np.maximum(np.abs(down), LEAST_SLOPE * depth))
        wide, fine, endless = SHIFT * depth + spread, FLOOR_SHIFT * depth, np.inf
        juries = [(steady, wide, wide), (floor, wide, wide), (walls, wide, wide)]
        juries += [(floor, fine, endless), (floor, endless, fine)]
        limits = [np.stack([IN_FRONT * depth, depth - near, depth + far], axis=1)[who] for who, near, far in juries]
        self.places = np.concatenate([cells[who] for who, _, _ in juries])
        self._limits, self._juries = np.concatenate(limits), Juries([len(each) for each in limits])
        self._everyone, self._floor = len(limits[0]), len(limits[1])

    def judge(self, time: float, sample: Array) -> Verdict:
        seen, floor = vote_on_depth(sample, self._limits, self._everyone, self._floor, self._juries.votes)
        if seen < LEAST_SEEN * self._everyone:
            return "covered"
        verdict = self._juries.verdict(time)
        # A camera that has tipped far down finds all its floor "in front", where a walker leaves a corner of it.
        return "covered" if verdict == "ok" and not floor and self._floor >= LEAST_JURY else verdict


@kernel
def vote_on_depth(sample: Array, limits: Array, everyone: int, floor: int, votes: Array) -> tuple[int, int]:
    """Returns how many of the first jury can be seen, and how many of the second agree."""
    seen = agreeing = 0
    for n in range(len(votes)):
        hidden, within = sample[n] <= limits[n, 0], limits[n, 1] <= sample[n] <= limits[n, 2]
        votes[n] = HIDDEN if hidden else AGREES if within else AGAINST
        seen += n < everyone and not hidden
        agreeing += everyone <= n < everyone + floor and within
    return seen, agreeing


class ColourLandmarks:
    """Light changes how bright the two sides of an edge are, but seldom which is the brighter."""

    def __init__(self, empty: Sequence[Array]) -> None:
        green = empty[0][..., 1]
        # A camera that pans keeps its level edges, so each direction has its own jury.
        found = [strongest_edges(green, axis) for axis in (0, 1)]
        sides = np.concatenate([sides for sides, _ in found], axis=2).reshape(2, -1)
        rows, columns = np.concatenate([sides, np.array(grid(green.shape))[:, ::3]], axis=1)
        self.places = np.asarray(np.ravel_multi_index((rows, columns, 1), empty[0].shape))
        self._least = np.concatenate([contrast for _, contrast in found]) / 3
        self._juries = Juries([len(contrast) for _, contrast in found])
        spread = vote_on_edges(empty[0].take(self.places), self._least, self._juries.votes)
        self._least_spread = max(LEAST_CONTRAST * spread, min(spread / 2, 1.5))

    def judge(self, time: float, sample: Array) -> Verdict:
        spread = vote_on_edges(sample, self._least, self._juries.votes)
        return "covered" if spread < self._least_spread else self._juries.verdict(time)


@kernel
def vote_on_edges(sample: Array, least: Array, votes: Array) -> float:
    """The sample holds each edge's bright side, then each dark side, then others. Returns its mean deviation."""
    for n in range(len(votes)):
        bright, dark = float(sample[n]), float(sample[len(votes) + n])
        votes[n] = AGAINST if bright - dark < least[n] * (bright + dark + 1) else AGREES
    total = deviation = 0.0
    for level in sample:
        total += level
    for level in sample:
        deviation += abs(level - total / len(sample))
    return deviation / len(sample)


def grid(shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The centres of `ROWS` by `COLUMNS` cells."""
    rows, columns = np.mgrid[:ROWS, :COLUMNS].reshape(2, -1) + 0.5
    return (rows * shape[0] / ROWS).astype(np.intp), (columns * shape[1] / COLUMNS).astype(np.intp)


def strongest_edges(grey: Array, axis: int) -> tuple[Array, Array]:
    """Of each cell's best edge across `axis`: its sides, as [row or column, bright or dark, edge], and its contrast."""
    reach = max(1, round(grey.shape[1] * EDGE_REACH))
    smooth = cv2.blur(grey, (3, 3)).astype(np.int16)
    rise = np.zeros_like(smooth)
    along, out = smooth.swapaxes(0, axis), rise.swapaxes(0, axis)
    out[reach:-reach] = along[2 * reach :] - along[: -2 * reach]
    height, width = grey.shape[0] // ROWS, grey.shape[1] // COLUMNS
    cells = np.abs(rise[: ROWS * height, : COLUMNS * width]).reshape(ROWS, height, COLUMNS, width).swapaxes(1, 2)
    within = np.array(np.divmod(cells.reshape(ROWS * COLUMNS, -1).argmax(axis=1), width))
    places = np.mgrid[:ROWS, :COLUMNS].reshape(2, -1) * [[height], [width]] + within
    places = places[:, np.abs(rise[tuple(places)]) >= LEAST_EDGE]
    step = np.zeros_like(places)
    step[axis] = reach * np.sign(rise[tuple(places)])
    sides = np.stack([places + step, places - step], axis=1)
    bright, dark = smooth[tuple(sides)].astype(np.float32)
    return sides, (bright - dark) / (bright + dark + 1)
