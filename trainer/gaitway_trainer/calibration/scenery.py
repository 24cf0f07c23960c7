"""Which way round each camera saw a symmetric board on the floor: the way that makes the rest of the room agree."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.rig import Calibration
from gaitway_trainer.calibration.advice import RecordAgain
from gaitway_trainer.calibration.bundle import View, locate, moved, project
from gaitway_trainer.calibration.placing import turned

WIDTH = 640  # pixels at which landmarks are found
MOST_LANDMARKS = 6000
PLACE = 16  # pixels: landmarks this near are one piece of evidence
MISS = 0.008  # radians by which two rays to one landmark may miss each other
FEWEST_AGREEING = 10


class Landmarks(NamedTuple):
    pixels: Array
    looks: Array  # unit descriptors
    rays: Array  # unit directions from `eye`, in the board's frame
    eye: Array


def agree_on_turn(lenses: list[Calibration], stills: list[Array], views: list[View], turns: list[Array]) -> list[View]:
    if len(turns) == 1:
        return views
    landmarks = [_landmarks(*each) for each in zip(lenses, stills, views, strict=True)]
    chosen = {0: 0}

    @cache
    def votes(placed: int, other: int) -> Array:
        first, second = landmarks[placed], landmarks[other]
        pairs = _alike(first, second)
        return np.array([_meeting(first, second, pairs, turns[chosen[placed]].T @ turn) for turn in turns])

    while waiting := [n for n in range(len(views)) if n not in chosen]:
        totals = {n: np.sum([votes(placed, n) for placed in chosen], axis=0) for n in waiting}
        margins = {n: total.max() - 2 * np.sort(total)[-2] for n, total in totals.items()}
        camera = max(margins, key=margins.__getitem__)
        if margins[camera] < FEWEST_AGREEING:
            raise RecordAgain(
                "this chessboard looks the same turned round, and too little else in view tells where "
                f"{', '.join(lenses[n].name for n in waiting)} stands; add a --wave recording, or use a ChArUco "
                "board, or a chessboard with an even count one way and an odd count the other"
            )
        chosen[camera] = int(totals[camera].argmax())
    return [turned(view, turns[chosen[n]]) for n, view in enumerate(views)]


def _landmarks(lens: Calibration, grey: Array, view: View) -> Landmarks:
    """SIFT over simulated tilts, since neighbouring cameras see a wall from very different sides."""
    pose, scale = locate(lens, view), WIDTH / max(grey.shape)
    small = cv2.createCLAHE(2, (4, 4)).apply(cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    mask = np.full_like(small, 255)
    outline = project(lens, moved(pose, 1.7 * view.points))[0] * scale
    cv2.fillConvexPoly(mask, cv2.convexHull(outline.astype(np.int32)), 0)
    found, looks = cv2.AffineFeature.create(cv2.SIFT.create(contrastThreshold=0.03), 3).detectAndCompute(small, mask)
    pixels = np.reshape([point.pt for point in found], (-1, 2))
    x, y = pixels.clip(0, np.array(mask.shape[::-1]) - 1).astype(int).T
    strongest = np.argsort([-point.response for point in found])
    kept = strongest[mask[y, x][strongest] > 0][:MOST_LANDMARKS]
    eye = np.linalg.inv(pose)[:3, 3]
    if not len(kept):
        return Landmarks(np.empty((0, 2)), np.empty((0, 128)), np.empty((0, 3)), eye)
    flat = cv2.undistortPoints((pixels[kept, None] + 0.5) / scale - 0.5, lens.matrix, lens.distortion).reshape(-1, 2)
    rays = np.insert(flat, 2, 1, axis=1) @ pose[:3, :3]
    looks = np.sqrt(looks[kept] / np.maximum(looks[kept].sum(axis=1, keepdims=True), 1))
    return Landmarks(pixels[kept], looks, rays / np.linalg.norm(rays, axis=1, keepdims=True), eye)


def _alike(first: Landmarks, second: Landmarks) -> Array:
    """[2, N]: pairs that are each other's best match, and clearly better than any match at another place."""
    if not (len(first.looks) and len(second.looks)):
        return np.empty((2, 0), int)
    likeness = first.looks @ second.looks.T
    best = likeness.argmax(axis=1)
    mine = np.flatnonzero(likeness[np.arange(len(best)), best] >= likeness.max(axis=0)[best])
    theirs = best[mine]
    elsewhere = np.abs(second.pixels[None] - second.pixels[theirs, None]).max(axis=2) > PLACE / 2
    clear = 1 - likeness[mine, theirs] < 0.75**2 * (1 - (likeness[mine] * elsewhere).max(axis=1))
    return np.array([mine[clear], theirs[clear]])


def _meeting(first: Landmarks, second: Landmarks, pairs: Array, turn: Array) -> int:
    """At how many places the pairs' rays meet, ahead of both cameras and not below the floor."""
    u, v, between = first.rays[pairs[0]], second.rays[pairs[1]] @ turn.T, turn @ second.eye - first.eye
    cosine = (u * v).sum(axis=1).clip(-0.9999, 0.9999)
    along_u = (u @ between - cosine * (v @ between)) / (1 - cosine**2)
    along_v = cosine * along_u - v @ between
    gap = np.linalg.norm(u * along_u[:, None] - v * along_v[:, None] - between, axis=1)
    ahead = (np.minimum(along_u, along_v) > 0.5) & (along_u < 20) & (first.eye[2] + u[:, 2] * along_u > -0.15)
    return len(np.unique(first.pixels[pairs[0]][ahead & (gap < MISS * (along_u + along_v))] // PLACE, axis=0))
