"""The room paper's method: angles between the centroids of a body's slices, classified by an SVM that votes."""

from collections.abc import Mapping

import numpy as np

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.methods.base import Graph, Match, Method, Settings
from gaitway.vision.body import Body, Sighting

LEVELS = 6
VOLUME_HEIGHT_M = 1.92  # 2⁶ layers of 3 cm voxels
CYCLE_S, CYCLE_SAMPLES = 1.2, 20  # the paper's L, in seconds and in descriptors
SAMPLE_S = CYCLE_S / CYCLE_SAMPLES
VOTE_S = 2.4  # the paper's W
LONGEST_GAP_S = 0.45  # a signature may span a few lost frames, but not a step
CLASSIFIER, DISTANCES = "classifier", "distances"  # graphs


def angle_count(levels: int) -> int:
    return int(2 ** (levels + 1) - 2 - levels)


def descriptor(body: Body, levels: int = LEVELS) -> Array:
    """The angles, in radians, of 2, 4, 8… slices. The coarser levels come first, so fewer levels are a prefix."""
    angles = np.empty(angle_count(levels), np.float32)
    slice_angles(body.points, body.spacing, levels, angles)
    return angles


@kernel
def slice_angles(points: Array, spacing: float, levels: int, angles: Array) -> None:
    layers = max(int(VOLUME_HEIGHT_M / spacing + 0.5), 1 << levels)
    sums = np.zeros((layers + 1, 4))  # of x, y, z and 1, over the layers below each
    for n in range(len(points)):
        layer = int(points[n, 2] / spacing) + 1
        if 0 < layer <= layers:
            for axis in range(3):
                sums[layer, axis] += points[n, axis]
            sums[layer, 3] += 1
    for layer in range(layers):
        for axis in range(4):
            sums[layer + 1, axis] += sums[layer, axis]
    # An empty slice has its centroid at its centre, in a volume that follows the body's own centroid.
    middle_x, middle_y = sums[layers, 0] / sums[layers, 3], sums[layers, 1] / sums[layers, 3]
    n, x0, y0, z0 = 0, 0.0, 0.0, 0.0
    for level in range(1, levels + 1):
        for h in range(1 << level):
            low, high = (h * layers) >> level, ((h + 1) * layers) >> level
            count = sums[high, 3] - sums[low, 3]
            x = (sums[high, 0] - sums[low, 0]) / count if count else middle_x
            y = (sums[high, 1] - sums[low, 1]) / count if count else middle_y
            z = (sums[high, 2] - sums[low, 2]) / count if count else (low + high) / 2 * spacing
            if h:
                angles[n] = np.arctan2(np.hypot(x - x0, y - y0), z - z0)
                n += 1
            x0, y0, z0 = x, y, z


class AngleObserver:
    """Its features are the descriptors of the longest unbroken stretch, at one rate whatever the cameras'."""

    def __init__(self, levels: int = LEVELS) -> None:
        self.levels = levels
        self._stretches: list[list[tuple[float, Array]]] = []

    def add(self, sighting: Sighting) -> None:
        if not sighting.body.whole:
            return
        if not self._stretches or sighting.time - self._stretches[-1][-1][0] > LONGEST_GAP_S:
            self._stretches.append([])
        self._stretches[-1].append((sighting.time, descriptor(sighting.body, self.levels)))

    def features(self) -> Array | None:
        stretch = max(self._stretches, key=lambda each: each[-1][0] - each[0][0], default=[])
        if not stretch or stretch[-1][0] - stretch[0][0] < CYCLE_S:
            return None
        times, angles = map(np.array, zip(*stretch, strict=True))
        places = np.interp(np.arange(times[0], times[-1], SAMPLE_S), times, np.arange(len(times)))
        before = np.minimum(places.astype(int), len(times) - 2)
        share = (places - before)[:, None]
        return np.asarray(angles[before] * (1 - share) + angles[before + 1] * share, np.float32)


def signatures(descriptors: Array) -> Array:
    """Every run of one gait cycle's descriptors, each as a row."""
    runs = np.lib.stride_tricks.sliding_window_view(descriptors, CYCLE_SAMPLES, axis=0)
    return runs.transpose(0, 2, 1).reshape(len(runs), -1)


def voters(descriptors: Array) -> Array:
    """The signatures of the voting window."""
    return signatures(descriptors[-(round(VOTE_S / SAMPLE_S) + CYCLE_SAMPLES - 1) :])


def summary(descriptors: Array) -> Array:
    """Each angle's level and swing, whatever the phase. The root keeps rare large angles from ruling the rest."""
    roots = np.sqrt(descriptors)
    return np.concatenate([roots.mean(axis=0), roots.std(axis=0)])


def decide(labels: Array, distances: Array) -> Match:
    """`distances` are to each person. They also order people with equal votes.

    An SVM votes as steadily for a stranger as for a member, so the evidence is how near the walk lies to the winner.
    """
    votes = np.bincount(labels, minlength=len(distances))
    scores = (votes + 1 / (2 + distances)) / (len(labels) + 1)
    return Match(scores, -float(np.log(distances[scores.argmax()] + 1e-6)))


def match(graphs: Mapping[str, Graph], settings: Settings, descriptors: Array) -> Match:
    rows = voters(descriptors)
    labels = graphs[CLASSIFIER](rows)[0] if CLASSIFIER in graphs else np.zeros(len(rows), int)  # one person needs none
    return decide(labels, graphs[DISTANCES](summary(descriptors))[0])


ANGLES = Method(("room",), lambda kind: AngleObserver(), match)
