"""Invented outfits: an enrolled walk is dressed again, one garment at a time, and measured again.

Walks in one outfit show no change of clothes. Padding their own points shows what one would do to the features, for
this person's build and as these cameras see it.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap
from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.methods.metric.cycle import frame_period
from gaitway.methods.metric.layout import HEADER, LAYOUTS
from gaitway.methods.metric.observer import WalkObserver
from gaitway.rig import Kind
from gaitway.vision.body import Body, Sighting
from gaitway_trainer.fitting.metric.padding import Lattice

FRAMES, SLOWEST_FPS = 32, 6  # the changes are means, so a part of the frames will do, if it still shows each stride
GOLDEN = 0.618  # its multiples spread evenly between 0 and 1
SOLE_M = 0.008
HEM, COLLAR, HAIRLINE = (0.54, 0.02), (0.85, 0.007), (0.92, 0.03)  # shares of the stature: mean and spread
ANKLE, KNEE, HIPS_OUT, TRUNK = 0.05, 0.35, 0.125, 0.55


class Garment(NamedTuple):
    low: float  # the shares of the stature that it covers
    high: float
    thickness_m: float
    flat: bool = False  # it moves only the outline


def wardrobe(rng: np.random.Generator) -> list[Garment]:
    """A top, trousers, shoes and hair. The last is no garment, but a camera that keeps more of every edge."""
    hem, collar, hairline = (rng.normal(*each) for each in (HEM, COLLAR, HAIRLINE))
    worn = (hem, collar, 0.018), (ANKLE, hem, 0.016), (0, ANKLE, 0.014), (hairline, math.inf, 0.012)
    return [*starmap(Garment, worn), Garment(0, math.inf, 0.01, flat=True)]


def changes_of_outfit(sightings: Sequence[Sighting], kind: Kind) -> Array:
    """[6, features]: what thicker soles change, and then each of the `wardrobe`. Zero where that cannot be told."""
    usable = observer_of([sighting for sighting in sightings if not sighting.body.hidden], kind).sightings
    if len(usable) > FRAMES:
        fps = 1 / frame_period(np.array([each.time for each in usable]))
        usable = usable[:: max(min(len(usable) // FRAMES, round(fps / SLOWEST_FPS)), 1)]
    garments = wardrobe(np.random.default_rng(sum(len(each.body.points) for each in usable)))
    if (plain := observer_of(usable, kind).features()) is None:
        return np.zeros((len(garments) + 1, HEADER + len(LAYOUTS[kind].row)), np.float32)
    stature = float(np.median([each.body.height for each in usable]))
    headings = np.gradient([complex(*each.body.position) for each in usable])
    frames = [
        dressed(sighting.body, garments, stature, headings[max(n - 3, 0) : n + 4].sum(), n * GOLDEN % 1)
        for n, sighting in enumerate(usable)
    ]
    walks = [
        [Sighting(each.time, body) for each, body in zip(usable, bodies, strict=True)]
        for bodies in zip(*frames, strict=True)
    ]
    found = [observer_of(walk, kind).features() for walk in walks]
    changes: Array = np.vstack([plain if features is None else features for features in found]) - plain
    return np.nan_to_num(changes)


def observer_of(sightings: Sequence[Sighting], kind: Kind) -> WalkObserver:
    observer = WalkObserver(kind)
    for sighting in sightings:
        observer.add(sighting)
    return observer


def dressed(body: Body, garments: Sequence[Garment], stature: float, heading: complex, dither: float) -> list[Body]:
    points, lattice = body.points, Lattice.of(body)
    level, left = points[:, 2] / stature, 1j * heading / (abs(heading) + 1e-9)
    hands = (np.abs((points[:, :2] - body.position) @ (left.real, left.imag)) > HIPS_OUT * stature) & (level > KNEE)
    middle, bodies = trunk_of(points, stature), []
    for low, high, thickness, flat in garments:
        covered = (level > low) & (level <= high) & ~(hands & (high < COLLAR[0] - 0.1))  # trousers leave hands bare
        padded = lattice.padded(covered, thickness, dither, flat)
        x, y = np.add(body.position, trunk_of(padded, stature) - middle).tolist()
        bodies.append(replace(body, points=padded, position=(x, y), height=body.height + thickness * (high > 1)))
    soles, lift = points[points[:, 2] < points[:, 2].min() + SOLE_M], np.array([0, 0, SOLE_M], np.float32)
    return [replace(body, points=np.vstack([points + lift, soles]), height=body.height + SOLE_M), *bodies]


def trunk_of(points: Array, stature: float) -> Array:
    """A body is measured from here, and a garment on a depth camera's side of it brings that forward."""
    weights = (points[:, 2] > TRUNK * stature) + np.float32(0.01)
    return np.asarray(weights @ points[:, :2] / weights.sum())
