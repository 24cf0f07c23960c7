"""Following each body from frame to frame."""

import math
from collections import deque

from gaitway.pipeline.follower import FollowerDetector
from gaitway.vision.body import Body, Sighting
from gaitway.vision.shape import Shape, classify_shape

LOST_AFTER_S = 1.0
GATE_M = 0.5  # around where a body is expected
TOP_SPEED = 2.2  # m/s: how fast the gate grows while the velocity is unknown
SWERVE_SPEED = 0.7  # and once it is known
VELOCITY_SPAN_S = 0.5
TOO_CLOSE_M = 0.45  # two tracks this near may have swapped
HISTORY_S = 5.0
TURN_SPAN_S = 0.2  # a turn shows over this span before it does in the velocity
MIN_WALKING_SPEED = 0.4
MAX_FOLLOWER_GAP_M = 2.2

PUSHED_WITHIN_M = 1.6
PROOF_S, PROOF_FRAMES = 0.25, 3  # a person is seen as one for this long, in this many frames


class Track:
    def __init__(self, sighting: Sighting) -> None:
        self.began, self.origin = sighting.time, sighting.body.position
        self.last, self.position = sighting, self.origin
        self.distance_m = math.hypot(*self.position)  # from a corridor's door
        self.history = deque([sighting])
        self.recent = deque([(sighting.time, *self.origin)])
        self.velocity: tuple[float, float] | None = None
        self.mixed_at = -math.inf  # when it could last have been confused with another track
        self.is_person = False
        self.is_pushing = False  # a thing goes along just ahead
        self.follower = FollowerDetector()
        self._frames = self._human_frames = 0
        self._judge(sighting)

    @property
    def frame_period_s(self) -> float:
        return self.last.time - self.recent[-2][0] if len(self.recent) > 1 else 0.0

    @property
    def closing_speed(self) -> float:
        """Towards a corridor's door: the lesser over the velocity's span and over the latest moment."""
        time, earlier = self.last.time, list(self.recent)[:-1]
        spans = earlier[:1] + [entry for entry in earlier if time - entry[0] >= TURN_SPAN_S][-1:]
        return min(((math.hypot(x, y) - self.distance_m) / (time - then) for then, x, y in spans), default=0.0)

    def expected(self, time: float) -> tuple[float, float]:
        (x, y), (vx, vy), gap = self.position, self.velocity or (0.0, 0.0), time - self.last.time
        return x + vx * gap, y + vy * gap

    def reach(self, time: float) -> float:
        return GATE_M + (SWERVE_SPEED if self.velocity else TOP_SPEED) * (time - self.last.time)

    def extend(self, sighting: Sighting) -> None:
        self.last, self.position = sighting, sighting.body.position
        time, (x, y) = sighting.time, self.position
        self.distance_m = math.hypot(x, y)
        self.history.append(sighting)
        while time - self.history[0].time > HISTORY_S:
            self.history.popleft()
        self.recent.append((time, x, y))
        while time - self.recent[1][0] >= VELOCITY_SPAN_S:
            self.recent.popleft()
        then, x0, y0 = self.recent[0]
        if time - then >= VELOCITY_SPAN_S / 3:
            self.velocity = (x - x0) / (time - then), (y - y0) / (time - then)
        if not self.is_person:
            self._judge(sighting)
        # Behind someone who walks away, the camera sees what they carry.
        if (rear := sighting.body.rear) and math.hypot(x0, y0) - self.distance_m > MIN_WALKING_SPEED * (time - then):
            self.follower.update(time, rear)

    def pushes(self, thing: "Track") -> bool:
        if not (self.velocity and thing.velocity) or thing.is_person or thing.last.body.hidden:
            return False
        mine, ahead = complex(*self.velocity), complex(*thing.position) - complex(*self.position)
        together = abs(complex(*thing.velocity) - mine) < abs(mine) / 2
        return together and abs(ahead) < PUSHED_WITHIN_M and (ahead * mine.conjugate()).real > 0

    def _judge(self, sighting: Sighting) -> None:
        period = (sighting.time - self.began) / max(self._frames, 1)
        self._frames += 1
        body, shape = sighting.body, classify_shape(sighting.body)
        is_walking = math.hypot(*self.velocity or (0, 0)) >= MIN_WALKING_SPEED
        is_walking_figure = shape in (Shape.FIGURE, Shape.DROPOUT) and body.whole and is_walking
        if shape in (Shape.PERSON, Shape.PARTIAL) or is_walking_figure:
            self._human_frames += 1
        elif shape is Shape.PANEL or (body.whole and not body.hidden):  # a cut or covered thing shows nothing
            self._human_frames = max(self._human_frames - 1, -round(1 / period) if period else 0)
        enough = PROOF_FRAMES if period < PROOF_S else PROOF_FRAMES - 1
        self.is_person = self._human_frames >= enough and self._human_frames * period >= PROOF_S


class Tracker:
    def __init__(self) -> None:
        self.tracks: list[Track] = []
        self._previous = -math.inf

    def update(self, time: float, bodies: list[Body]) -> list[Track]:
        """Returns the tracks that have ended."""
        # At a very low frame rate a track outlives the gap to the next frame, but not a pause of the camera.
        ended = [
            track
            for track in self.tracks
            if time - track.last.time > (LOST_AFTER_S if track.last.time < self._previous else 2.5 * LOST_AFTER_S)
        ]
        self._previous = time
        self.tracks = [track for track in self.tracks if track not in ended]
        waiting, new = list(self.tracks), list(bodies)
        pairs = [(math.dist(t.expected(time), b.position), t, b) for t in waiting for b in new]
        # People choose first, so that a stray fragment's track cannot take their body.
        for distance, track, body in sorted(pairs, key=lambda pair: pair[0] + GATE_M * (not pair[1].is_person)):
            if track in waiting and body in new and distance <= track.reach(time):
                track.extend(Sighting(time, body))
                waiting.remove(track)
                new.remove(body)
        self.tracks += [Track(Sighting(time, body)) for body in new]
        self._note_company(time)
        return ended

    def _note_company(self, time: float) -> None:
        for track in self.tracks:
            crowded, pushing = track.last.body.people > 1, False
            for other in self.tracks:
                if other is not track:
                    crowded |= other.is_person and math.dist(track.expected(time), other.expected(time)) < TOO_CLOSE_M
                    pushing |= other.last.time == time and track.pushes(other)
                    is_close_behind = -TOO_CLOSE_M < other.distance_m - track.distance_m < MAX_FOLLOWER_GAP_M
                    if track.follower.is_detected and other.is_person and is_close_behind:
                        track.follower = FollowerDetector()  # they have a track, and must not count twice
            if track.is_person:
                track.mixed_at = time if crowded else track.mixed_at
                track.is_pushing = pushing
