"""What may change between a person's walks, as covariances of their features.

Four walks in one outfit show no change of clothes, pace or load. Garments are tried on in `outfits`. The features are
lengths at known heights, so the rest follows from geometry. All sizes here are standard deviations, in metres.
"""

import numpy as np

from gaitway.frames import Array
from gaitway.methods.metric.layout import CADENCE, HEADER, LAYOUTS, LOG_SCALE, STATURE, STRIDE
from gaitway.methods.metric.slices import ROWS, Channel
from gaitway.rig import Kind

HANG = 0.003  # cloth moves hems, cuffs and other landmarks up or down
FOLDS, EDGES, SURFACE = 0.0012, 0.001, 0.0007  # in all channels together; and in each of the outline and of the front
LOOSE = 0.001  # of hair, trousers and whatever swings
PACE_CADENCE, PACE_SWING = 0.008, 0.01  # as shares, beyond what enrolment shows
STATURE_SPREAD = 0.07
ARMS, BAGS, PARCEL, HANDS, SKIRT, PACK = 0.005, 0.06, 0.1, 0.06, 0.04, 0.05
LUMPY = 0.03  # the share of a load's effect that changes from row to row
LOAD_SHIFT = 0.05  # a load moves the point that the body is measured from

STRIPS = Channel.STRIP_0, Channel.STRIP_1, Channel.STRIP_2, Channel.STRIP_3
FORWARD = Channel.FORWARD, Channel.ARM_FORWARD, *STRIPS
# How far each channel moves when the body's outline moves out by one.
WIDENS = {Channel.OUT: 0.5, Channel.WIDTH: 0.3, Channel.DEPTH: 0.5, Channel.ARM_OUT: 1.0}


class Variation:
    def __init__(self, kind: Kind, people: Array, changes: Array) -> None:
        """`people` holds each one's mean features, and `changes` what `changes_of_outfit` gave for each walk."""
        self.kind, self.people, self._changes = kind, people, changes
        layout, header = LAYOUTS[kind], np.arange(-HEADER, 0)
        self.channel, self.term = np.r_[header, layout.channel], np.r_[header, layout.term]
        self.row = np.r_[np.full(HEADER, -ROWS), layout.row]
        self.curve = self.channel * 100 + self.term  # features on one curve differ only in height
        self.still, self.moving = self.term == 0, self.term > 0
        self.stature = np.arange(len(self.row)) == STATURE
        self.forward = 1.0 * (self.still & np.isin(self.channel, FORWARD))
        self._outward = np.array([WIDENS.get(channel, 0) for channel in self.channel])
        self.widens = self.still * self._outward
        self._same_curve = self.curve[:, None] == self.curve
        self._apart = np.abs(self.row[:, None] - self.row)

    def alike(self, rows: float) -> Array:
        """A correlation between features on one curve, which fades over this many rows."""
        return np.asarray(self._same_curve * np.exp(-self._apart / rows))

    def clothes(self) -> Array:
        garments = sum(covariance(self._changes[:, n]) for n in range(self._changes.shape[1] - 1))
        widths, fronts, broad = square(self.widens), square(self.forward), self._smooth(1.25)
        cloth = HANG**2 * covariance(self._slopes()) * self._smooth(1.5) + FOLDS**2 * (widths + fronts) * broad
        cloth += self._same_curve * (EDGES**2 * widths * (1 + broad) + SURFACE**2 * fronts * broad)
        loose = self.moving + (self.widens + self.forward) * ~self.between(9, 18)
        return np.asarray(garments + cloth + LOOSE**2 * square(loose) * self.alike(1.5))

    def camera(self) -> Array:
        """Another depth camera keeps more of the body's edges, or less. Voxels are the same in any room."""
        return covariance(self._changes[:, -1] * (self.kind == "corridor"))

    def pace(self) -> Array:
        change = PACE_SWING * self.people * self.moving
        change[:, CADENCE], change[:, STRIDE] = LOG_SCALE * PACE_CADENCE, LOG_SCALE * PACE_SWING
        return covariance(change)

    def loads(self) -> list[Array]:
        """Nothing, a long coat, bags, a parcel held in front, and in a room a backpack. Each spoils some features."""
        arm, whole = self.channel == Channel.ARM_FORWARD, self.channel == Channel.FORWARD
        strips, outer = np.isin(self.channel, STRIPS), self.channel == Channel.STRIP_3
        out = self._outward * np.where(self.still, 1, 0.3)
        held_arms = self.between(8, 17) * ARMS * (out / 2 + 4 * arm + (whole | outer) / 2)
        bags = self.between(2, 10) * BAGS * (2 * out + whole + arm + strips / 10 + outer / 10)
        chest = self.between(10, 16) * PARCEL * (self.forward + out / 2 + self.moving / 10)
        hands = self.between(8, 12) * HANDS * (out + arm + whole / 2 + outer / 2)
        lump, shift = self._same_curve * self._smooth(1) + LUMPY * self.alike(0.5), LOAD_SHIFT**2 * square(self.forward)
        skirt = self.between(4, 13) * SKIRT * (out / 2 + whole + strips + arm / 4)
        sizes = [held_arms + bags, held_arms + np.maximum(chest, hands)]
        if self.kind == "room":  # a corridor's camera cannot see the back
            depth = self.still & (self.channel == Channel.DEPTH)
            sizes.append(self.between(10, 18) * PACK * (self.forward + depth + self.widens / 8))
        return [np.zeros_like(shift), square(skirt) * self.alike(2)] + [square(size) * lump + shift for size in sizes]

    def between(self, low: int, high: int) -> Array:
        return np.asarray((self.row >= low) & (self.row < high))

    def _slopes(self) -> Array:
        """[people, features]: how much each feature changes for each metre of height."""
        slopes = np.zeros_like(self.people)
        for curve in np.unique(self.curve[HEADER:]):
            on = self.curve == curve
            slopes[:, on] = np.gradient(self.people[:, on], axis=1)
        return np.asarray(slopes * ROWS / self.people[:, [STATURE]])

    def _smooth(self, rows: float) -> Array:
        return np.asarray(np.exp(-0.5 * (self._apart / rows) ** 2))


def covariance(changes: Array) -> Array:
    return np.asarray(changes.T @ changes / len(changes))


def square(sizes: Array) -> Array:
    return np.outer(sizes, sizes)
