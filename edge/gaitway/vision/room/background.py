"""Horprasert's model of one camera's empty scene: each pixel's colour, and how its brightness and hue vary."""

from collections.abc import Sequence
from copy import copy
from typing import Self

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, kernel
from gaitway.vision.room.view import MIDDLES, TILE, View

LEARNT_FRAMES = 15
DEVIATIONS = 4.0
LEAST_BRIGHTNESS, LEAST_CHROMA = 5.0, 7.0  # distortions in grey levels: video of a still scene hides its own noise
GAIN_ERROR = 0.015
SHAKE = 0.25  # of the contrast across an edge: cameras tremble by part of a pixel
DARKEST_SHADOW, BRIGHTEST_HIGHLIGHT = 0.5, 1.6
SHADOW_TINT = 0.2  # the chroma that light may add, for each level of brightness that it changes
UNIT = 128  # stands for a brightness ratio of 1; 0 stands for another hue

GAIN_EVERY, GAIN_BINS, MOST_GAIN = 6, 256, 8.0
SATURATED = 250

STILL_LEVELS = 14
RELIGHT_S, RELIGHT_SHARE = 0.5, 0.2
SAME_LAMP = 0.08  # a tile beside a person that has changed so nearly as its surroundings have is background
ABSORB_S = 20.0
LIFELESS_S = 300.0  # what is shaped like a person, but never stirs for this long, is a thing


@kernel
def compare(b: F, g: F, r: F, eb: F, eg: F, er: F, brightness_limit: F, chroma_limit: F) -> tuple[np.uint8, np.uint8]:
    """A colour against the expected one: half their distance, and their ratio of brightness.

    These give Horprasert's four classes. Background has distance 0. Foreground has ratio 0. Shadow has a ratio below
    `UNIT`, and highlight one above.
    """
    b, g, r = b - eb, g - eg, r - er
    along, distance2 = b * eb + g * eg + r * er, b * b + g * g + r * r
    change = along / (eb * eb + eg * eg + er * er + F(1))
    brightness2 = change * along
    chroma2 = distance2 - brightness2
    same_hue = chroma2 <= chroma_limit * chroma_limit + F(SHADOW_TINT**2) * brightness2
    same_hue &= (change > F(DARKEST_SHADOW - 1)) & (change < F(BRIGHTEST_HIGHLIGHT - 1))
    same = same_hue & (brightness2 <= brightness_limit * brightness_limit)
    distance = F(0) if same else min(np.sqrt(distance2) * F(0.5) + F(1), F(255))
    ratio = change * F(UNIT) + F(UNIT + 0.5) if same_hue else F(0)
    return np.uint8(np.int32(distance)), np.uint8(np.int32(ratio))


@kernel
def measure_gain(image: Array, step: int, middles: Array, gain: Array) -> None:
    """What each colour must be multiplied by to match the background: a median, so that people do not pull it."""
    votes, total = np.zeros((3, GAIN_BINS), np.int16), 0
    for row in range(GAIN_EVERY // 2, middles.shape[1], GAIN_EVERY):
        for column in range(row // GAIN_EVERY % 3, middles.shape[2], GAIN_EVERY):
            y, x = (row * TILE + TILE // 2) * step, (column * TILE + TILE // 2) * step
            if max(middles[0, row, column], middles[1, row, column], middles[2, row, column]) < SATURATED:
                total += 1
                for colour in range(3):
                    seen, expected = F(image[y, x, colour]) + F(0.5), F(middles[colour, row, column]) + F(0.5)
                    votes[colour, np.uint32(F(GAIN_BINS) * seen / (seen + expected) + F(0.5)) % GAIN_BINS] += 1
    for colour in range(3):
        n, below = 0, 0
        while 2 * (below + votes[colour, n]) < total:
            below += votes[colour, n]
            n += 1
        share = (n - 0.5 + (total / 2 - below) / votes[colour, n]) / GAIN_BINS if total else 0.5
        gain[colour] = min(abs(1 / share - 1), MOST_GAIN)


@kernel
def sample(image: Array, step: int, middles: Array, gain: Array, every: int, changed: Array) -> int:
    """Mark the tiles whose middle pixel has changed, in `every` so many rows. Returns how many have."""
    _, rows, columns = middles.shape
    seen, pixels = np.empty((3, columns), np.uint8), image.reshape(-1)
    gain_b, gain_g, gain_r, count = gain[0], gain[1], gain[2], 0
    for row in range(every // 2, rows, every):
        start = ((row * TILE + TILE // 2) * image.shape[1] + TILE // 2) * step * 3
        for x in range(columns):
            for colour in range(3):
                seen[colour, x] = pixels[np.uint64(start + x * TILE * step * 3 + colour)]
        for x in range(columns):
            b, g, r = F(seen[0, x]) * gain_b, F(seen[1, x]) * gain_g, F(seen[2, x]) * gain_r
            eb, eg, er = F(middles[0, row, x]), F(middles[1, row, x]), F(middles[2, row, x])
            differs = compare(b, g, r, eb, eg, er, F(middles[3, row, x]), F(middles[4, row, x]))[0] > 0
            changed[row, x] = differs
            count += bool(differs)
    return count


class Background:
    def __init__(self, view: View, images: Sequence[Array]) -> None:
        self.view = view
        picks = np.linspace(0, len(images) - 1, LEARNT_FRAMES).round().astype(int).reshape(3, -1)
        thirds = [[view.working(images[n]) for n in third] for third in picks]
        # Each statistic is the middle one of three stretches, in case something crossed the view during one.
        colour = middle([np.asarray(np.mean(third, axis=0, dtype=F)) for third in thirds])
        length = np.sqrt(summed(colour * colour) + 1)
        variances = middle([distortions(third[1] - colour, colour, length) for third in thirds])
        brightness, chroma = (DEVIATIONS * np.sqrt(cv2.blur(each, (5, 5)).clip(0)) for each in variances)
        edges = SHAKE * cv2.morphologyEx(length, cv2.MORPH_GRADIENT, np.ones((3, 3)))
        brightness = np.maximum(np.maximum(brightness, edges), LEAST_BRIGHTNESS + GAIN_ERROR * length)
        chroma = np.maximum(np.maximum(chroma, edges / 3), LEAST_CHROMA)
        self.colour = cv2.convertScaleAbs(colour)
        self.limits = np.array([cv2.convertScaleAbs(brightness), cv2.convertScaleAbs(chroma)])
        self.gain = np.ones(3, F)
        self._take_middles()
        self._before = self.colour[MIDDLES].astype(F)
        self._still_since = np.full(self.middles.shape[1:], np.inf)
        self._stirred = np.full(self.middles.shape[1:], -np.inf)
        self._owed = np.ones(3)

    def afresh(self) -> Self:
        fresh = copy(self)  # the other arrays are replaced, never written to
        fresh.gain = self.gain.copy()
        return fresh

    def look(self, image: Array, changed: Array, every: int = 1) -> int:
        """Mark the tiles that have changed, in `every` so many rows, and count them."""
        measure_gain(image, self.view.step, self.middles, self.gain)
        return sample(image, self.view.step, self.middles, self.gain, every, changed)

    def adapt(self, time: float, image: Array, people: Sequence[tuple[slice, slice]]) -> None:
        """Follow the light and the furniture, except in the boxes of tiles that `people` stand in."""
        changed, spared = np.zeros(self._stirred.shape, np.uint8), np.zeros(self._stirred.shape, bool)
        self.look(image, changed)
        image = self.view.working(image)
        now = image[MIDDLES] * self.gain
        moved = summed(cv2.absdiff(now, self._before)) > 3 * STILL_LEVELS
        self._before, self._stirred = now, np.where(moved, time, self._stirred)
        for box in people:
            spared[box] |= (time - self._stirred[box] < LIFELESS_S).any()
        self._still_since = np.where(moved | spared | (changed == 0), np.inf, np.minimum(self._still_since, time))
        still = time - self._still_since
        relight = np.count_nonzero(still >= RELIGHT_S) > RELIGHT_SHARE * still.size
        colour = self._relit(now, ~(spared | moved)) if relight else self.colour.copy()
        if (settled := still >= ABSORB_S).any():
            around = cv2.dilate(settled.view(np.uint8), np.ones((5, 5))) * ~spared
            cv2.copyTo(cv2.convertScaleAbs(image * self.gain), self._by_pixel(around, cv2.INTER_NEAREST), colour)
        held = spared & (cv2.dilate(changed, np.ones((3, 3))) > 0)  # a limb may lie in a tile and miss its middle
        drift(image, self.gain, (changed == 0) & ~held, colour)
        if held.any() and not relight:
            self._drift_behind(held, colour)
        self.colour = colour
        self._take_middles()

    def _drift_behind(self, held: Array, colour: Array) -> None:
        """Behind people, the light is taken to drift as it does beside them. It is saved up until it would show."""
        ring = cv2.dilate(held.view(np.uint8), np.ones((3, 3))) > held
        self._owed = self._owed * (colour[MIDDLES][ring].sum(axis=0) + 1) / (self.middles[:3, ring].sum(axis=1) + 1)
        if np.abs(self._owed - 1).max() > GAIN_ERROR:
            behind = self._by_pixel(held.view(np.uint8), cv2.INTER_NEAREST)
            cv2.copyTo(cv2.transform(colour, np.diag(self._owed)), behind, colour)
            self._owed = np.ones(3)

    def _relit(self, now: Array, trusted: Array) -> Array:
        """The background under a new lamp. Behind people, the light is taken to have changed as it has around them."""
        ratio = cv2.medianBlur((now + 1) / (self.colour[MIDDLES] + F(1)), 3)
        trusted = trusted | (np.abs(ratio / filled(ratio, trusted) - 1) < SAME_LAMP).all(axis=2)
        return cv2.convertScaleAbs(self.colour * self._by_pixel(filled(ratio, trusted), cv2.INTER_LINEAR))

    def _by_pixel(self, tiles: Array, interpolation: int) -> Array:
        rows, columns = self.view.shape
        tiles = cv2.copyMakeBorder(tiles, 0, 1, 0, 1, cv2.BORDER_REPLICATE)
        return cv2.resize(tiles, None, fx=TILE, fy=TILE, interpolation=interpolation)[:rows, :columns]

    def _take_middles(self) -> None:
        """[5, rows, columns]: the colour and the two limits at the middle of each tile."""
        self.middles = np.array([*self.colour[MIDDLES].transpose(2, 0, 1), *(each[MIDDLES] for each in self.limits)])


@kernel
def drift(image: Array, gain: Array, free: Array, colour: Array) -> None:
    """Move each colour in the `free` tiles one level towards the image: in time, a running median."""
    width = min(free.shape[1] * TILE, colour.shape[1]) * 3
    gains, rates = np.empty(width, F), np.empty(width, F)
    for x in range(width):
        gains[x] = gain[x % 3]
    seen, kept = image.reshape(len(image), -1), colour.reshape(len(colour), -1)
    for y in range(min(free.shape[0] * TILE, len(colour))):
        if y % TILE == 0:
            for x in range(width):
                rates[x] = free[y // TILE, x // (3 * TILE)]
        for x in range(width):
            move = min(max(F(seen[y, x]) * gains[x] - F(kept[y, x]), -rates[x]), rates[x])
            kept[y, x] = np.int32(min(F(kept[y, x]) + move + F(0.5), F(255)))


def filled(tiles: Array, known: Array) -> Array:
    """The other tiles take the values of the known ones around them."""
    weight = np.repeat(known[..., None], 3, axis=2).astype(F)
    total, weights = (cv2.GaussianBlur(each, (0, 0), 3) + 1e-6 for each in (tiles * weight, weight))
    return np.where(weight, tiles, total / weights)


def distortions(change: Array, colour: Array, length: Array) -> Array:
    """The squares of brightness and of chromaticity distortion, in grey levels."""
    brightness2 = (summed(change * colour) / length) ** 2
    return np.array([brightness2, summed(change * change) - brightness2])


def summed(colours: Array) -> Array:
    return cv2.transform(colours, np.ones((1, 3)))


def middle(three: list[Array]) -> Array:
    a, b, c = three
    return np.asarray(np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c)))
