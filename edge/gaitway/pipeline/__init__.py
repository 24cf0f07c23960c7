"""Timestamped frames in, events out. It opens nothing and reads no clock."""

import math
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import Any

from msgspec import UNSET

from gaitway.events import NAME_LIFETIME, Event, Identity, Presence, Reason, Unidentified, VisitRecord
from gaitway.frames import Frame
from gaitway.methods.base import Method
from gaitway.model import Model
from gaitway.pipeline.doorway import Doorway
from gaitway.pipeline.scheduling import SCHEDULERS
from gaitway.pipeline.tracking import Track, Tracker
from gaitway.pipeline.visit import Visit
from gaitway.rig import Kind
from gaitway.vision.body import Vision

FOLLOWING_FPS = 18  # the most that it takes to notice people, and to follow those who are already decided


class Pipeline:
    """Its owner may set `model`, `barred` and `trusted` between frames.

    With no model, it extracts the features of `method` exactly as it would with one. That is how the trainer runs it.
    """

    def __init__(
        self,
        unit: str,
        kind: Kind,
        vision: Vision,
        model: Model | None,
        explain: bool = False,
        method: Method | None = None,
    ) -> None:
        self.unit, self.kind, self.vision, self.model, self.explain = unit, kind, vision, model, explain
        self.barred: Callable[[str], bool] = lambda person: False
        self.trusted = True  # a visit during which this is ever false gets no name
        self.visits: dict[Track, Visit] = {}  # open
        self.closed: list[Visit] = []  # by the latest call
        self.doorway = Doorway() if kind == "corridor" else None
        self._fallback_method = method
        self._tracker = Tracker()
        self._count = 0
        self._utc_offset = 0.0
        self.seen_at = -math.inf  # the time of the latest frame that was not passed over

    def process(self, frame: Frame) -> list[Event]:
        self.closed = []
        if 0 < frame.time - self.seen_at < 1 / self._useful_fps():
            return []
        self.seen_at, self._utc_offset = frame.time, frame.utc - frame.time
        events = self._end_tracks(self._tracker.update(frame.time, self.vision.see(frame)))
        tracks = [track for track in self._tracker.tracks if track.is_person and track.last.time == frame.time]
        for track in tracks:
            events += self._update_visit(track)
        count = self._count_people(tracks)
        for track in sorted(tracks, key=lambda track: track.distance_m):  # a leader's name can release a follower's
            events += self._decide(self.visits[track])
        return events + self._presence(count)

    def finish(self) -> list[Event]:
        """Close the visits that are still open."""
        self._tracker, self.closed = Tracker(), []
        return self._end_tracks(list(self.visits)) + self._presence(0)

    def record_badge(self, holder: str) -> None:
        """`holder` has just shown a badge at the door."""
        if self.doorway:
            self.doorway.record_badge(holder, self.seen_at, list(self.visits.values()))

    @property
    def _method(self) -> Method | None:
        return self.model.method if self.model else self._fallback_method

    def _useful_fps(self) -> float:
        """Without a method, the walks may be needed whole, to enrol with."""
        if self._method is None:
            return math.inf
        needs_features = any(visit.needs_features for visit in self.visits.values())
        return self._method.fastest_fps(self.kind) if needs_features else FOLLOWING_FPS

    def _update_visit(self, track: Track) -> list[Event]:
        if track not in self.visits:
            self.visits[track] = Visit(SCHEDULERS[self.kind](track, self._method), self.model)
            if self.doorway:
                self.doorway.record_entry(track)
        visit, events = self.visits[track], []
        if visit.decided:  # a further approach is a new visit, with the current model
            visit.scheduler.method = self._method
        is_attempt_due = visit.scheduler.update()
        if visit.decided and visit.scheduler.approach is not visit.approach:
            if self.trusted:
                events = self._close(visit)
                visit = self.visits[track] = Visit(visit.scheduler, self.model, previous=visit)
            else:  # in a bad view, a turn may be the track jumping to a ghost
                visit.approach = visit.scheduler.approach
        visit.update(is_attempt_due)
        return events

    def _count_people(self, tracks: list[Track]) -> int:
        """How many are in view, of whom `tracks` were seen in this frame. It also updates each visit's `others`."""
        count = max(len(self.visits), sum(track.last.body.people for track in tracks))
        count += sum(track.follower.is_detected for track in self.visits)
        waiting_count = 0
        if self.doorway:
            self.doorway.update(self.seen_at)
            waiting_count = self.doorway.waiting_count
        for visit in self.visits.values():
            visit.others = max(visit.others, count - 1)
            # Until the decision it may fall again: whoever waited may have left, or be this walker.
            at_least = visit.others_or_waiting if visit.decided else visit.others
            visit.others_or_waiting = max(at_least, count - 1 + waiting_count)
        return count

    def _decide(self, visit: Visit) -> list[Event]:
        if visit.decided:
            return []
        if not self.trusted:
            return [self._give_up(visit)]
        visit.update_leaders(self.visits.values())
        visit.accept_candidate(self._objection)
        if visit.person is None:
            return [self._give_up(visit)] if visit.scheduler.is_final else []
        about = self._about(visit)
        distance = round(visit.track.distance_m, 2) if self.kind == "corridor" else UNSET
        confidence, expires = round(visit.confidence, 4), about["time"] + NAME_LIFETIME
        return [Identity(**about, person=visit.person, confidence=confidence, expires=expires, distance_m=distance)]

    def _objection(self, person: str) -> Reason | None:
        if self.barred(person) or self.model is None or person not in self.model.people:
            return "blocked"
        return "ambiguous" if any(visit.person == person for visit in self.visits.values()) else None

    def _give_up(self, visit: Visit) -> Event:
        visit.reject(None if self.trusted else "bad_view")
        return Unidentified(**self._about(visit), outcome=visit.outcome, reason=visit.reason or "too_short")

    def _end_tracks(self, tracks: Iterable[Track]) -> list[Event]:
        events = []
        for visit in [self.visits.pop(track) for track in tracks if track in self.visits]:
            events += self._close(visit)
            if self.doorway:
                self.doorway.record_exit(visit)
            visit.track.history.clear()  # the visit may be kept for a while, until its badge comes
        return events

    def _close(self, visit: Visit) -> list[Event]:
        events = [] if visit.decided else [self._give_up(visit)]
        visit.leaders.clear()  # or a steady stream of people would be one chain, never freed
        self.closed.append(visit)
        record = VisitRecord(
            **self._about(visit),
            outcome=visit.outcome,
            person=visit.person,
            published=visit.person is not None,
            reason=visit.reason or "too_short",
            direction=visit.direction,
            duration_s=round(visit.ended - visit.began, 2),
            height_m=round(visit.height(), 3) if self.explain else UNSET,
            ranking=visit.ranking() if self.explain else UNSET,
        )
        return [*events, record]

    def _presence(self, count: int) -> list[Event]:
        changed, self._count = count != self._count, count
        return [Presence(unit=self.unit, time=self._stamp(self.seen_at), count=count)] if changed else []

    def _about(self, visit: Visit) -> dict[str, Any]:
        model = visit.model.id if visit.model else None
        time = self._stamp(visit.ended)
        return {"unit": self.unit, "time": time, "visit": visit.id, "model": model, "others": visit.others_or_waiting}

    def _stamp(self, time: float) -> datetime:
        return datetime.fromtimestamp(time + self._utc_offset, UTC)
