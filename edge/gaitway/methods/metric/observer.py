"""From a walk's bodies to its features."""

import math

import numpy as np

from gaitway.frames import Array
from gaitway.methods.metric.cycle import frame_period, rhythm, typical_cycle, velocities
from gaitway.methods.metric.layout import LAYOUTS, LOG_SCALE
from gaitway.methods.metric.slices import ROWS, measure
from gaitway.rig import Kind
from gaitway.vision.body import Sighting

NEAREST_M = 1.6  # to a depth camera: any nearer, flare swells the body
HIGHEST_CUT_M = 1.2  # a body that the view cuts below this still shows its shoulders and head
# A hull's errors last from frame to frame, so more frames would add little.
FASTEST_FPS: dict[Kind, float] = {"corridor": 40, "room": 18}
BEND_S = {"corridor": 1.5, "room": 0.6}
SHARP_M = 3.3  # from a depth camera: noise and mixed pixels grow quickly past this
LAYER_M = 0.045  # of a surface: enough for a row of pixels
MIN_FRAME_COUNT = 6  # one stride at 5 frames a second
LEAST_SPEED = 0.3
LEAST_SEEN_M = 0.7  # of path, weighed by sharpness: any less could give no name
LONGEST_SHARE = 2  # frame periods that one frame may stand for, when its neighbours are lost
SAME_HEADING, SAME_STATURE_M = 0.025, 0.004  # a body is measured again only if these estimates move by more


class WalkObserver:
    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        self.sightings: list[Sighting] = []
        self._features: tuple[int, Array | None] = 0, None
        self._measured: dict[int, tuple[complex, float, Array]] = {}

    def add(self, sighting: Sighting) -> None:
        time, body = sighting
        too_near = self.kind == "corridor" and math.hypot(*body.position) < NEAREST_M
        too_soon = self.sightings and time - self.sightings[-1].time < 1 / FASTEST_FPS[self.kind]
        if (body.whole or body.seen_above < HIGHEST_CUT_M) and not (too_near or too_soon):
            self.sightings.append(sighting)

    def features(self) -> Array | None:
        if self._features[0] < len(self.sightings) and len(self.sightings) >= MIN_FRAME_COUNT:
            self._features = len(self.sightings), self._describe()
        return self._features[1]

    def _describe(self) -> Array | None:
        bodies = [sighting.body for sighting in self.sightings]
        times = np.array([sighting.time for sighting in self.sightings])
        positions = np.array([body.position for body in bodies])
        sharpness = np.ones(len(bodies))
        heights = np.array([body.height for body in bodies])
        if self.kind == "corridor":
            sharpness = 1 / (1 + (np.hypot(*positions.T) / SHARP_M) ** 5) + 0.01
            heights += [body.spacing / 2 for body in bodies]  # the top pixel's centre is below the crown
        shares, ranks = sharpness / sharpness.sum(), np.arange(len(heights)) / (len(heights) - 1)
        stature = float(heights.clip(*np.interp((0.25, 0.85), ranks, np.sort(heights))) @ shares)
        velocity = velocities(times, positions, BEND_S[self.kind])
        speeds = np.hypot(*velocity.T) + 1e-9
        speed = float(speeds @ shares)
        weights = sharpness * np.minimum(np.gradient(times), LONGEST_SHARE * frame_period(times))
        seen = speed * weights.sum()
        if speed < LEAST_SPEED or stature < 1 or seen < LEAST_SEEN_M:
            return None

        headings = (velocity @ (1, 1j) / speeds).tolist()
        tables = np.array([self._table(n, heading, stature) for n, heading in enumerate(headings)])
        if (beat := rhythm(times, tables)) is None:
            return None
        header = [
            seen,
            stature,
            LOG_SCALE * math.log(beat.strides_per_s),
            LOG_SCALE * math.log(speed / beat.strides_per_s),
        ]
        picked = typical_cycle(tables, beat.phases, weights)[LAYOUTS[self.kind]]
        return np.concatenate([header, picked], dtype=np.float32)[None]

    def _table(self, n: int, heading: complex, stature: float) -> Array:
        known = self._measured.get(n)
        if known and abs(known[0] - heading) < SAME_HEADING and abs(known[1] - stature) < SAME_STATURE_M:
            return known[2]
        body = self.sightings[n].body
        layer_m = body.spacing if self.kind == "room" else LAYER_M
        table = measure(body.points, *body.position, heading.real, heading.imag, stature, layer_m)
        if not body.whole:
            table[:, : math.ceil(max(body.seen_above, 0) / stature * ROWS + 0.5)] = np.nan
        self._measured[n] = heading, stature, table
        return table
