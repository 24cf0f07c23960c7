"""People who have walked out of a corridor camera's view at the door, and may still be standing there."""

import math
from typing import NamedTuple

from gaitway.pipeline.tracking import Track
from gaitway.pipeline.visit import Visit
from gaitway.vision.body import estimate_height

WAIT_TIMEOUT_S = 60.0
DOOR_ZONE_M = 2.0
LEFT_M = 1.5  # from where they came back into view, by when their height is known
SAME_HEIGHT_M, SAME_POSITION_M = 0.03, 0.75


class WaitingPerson(NamedTuple):
    last_seen_at: float
    height_m: float
    position: tuple[float, float]


class Doorway:
    """Whoever was last seen unnamed at the door counts until they leave, show a badge, or time out."""

    def __init__(self) -> None:
        self._waiting: list[WaitingPerson] = []  # oldest first
        self._accounted_at: dict[str, float] = {}  # when each person last had a name or showed a badge
        self._emerging: set[Track] = set()  # came into view at the door
        self._badged: set[Track] = set()  # showed a badge while still in view

    @property
    def waiting_count(self) -> int:
        return len(self._waiting)

    def record_entry(self, track: Track) -> None:
        if self._waiting and is_at_door(track, first=True):
            self._emerging.add(track)

    def record_exit(self, visit: Visit) -> None:
        track, is_badged = visit.track, visit.track in self._badged
        self._badged.discard(track)
        has_arrived = is_at_door(track)
        if has_arrived and track.follower.is_detected:  # no later track can match one who was never measured
            self._waiting.append(WaitingPerson(track.last.time, math.inf, track.position))
        if visit.person is not None:
            self._accounted_at[visit.person] = track.last.time
        elif has_arrived and not is_badged:
            person = WaitingPerson(track.last.time, visit.height(), track.position)
            if track in self._emerging:  # probably the same person, shifting in and out of view
                self._remove_match(track, person.height_m)
            self._waiting.append(person)
        self._emerging.discard(track)

    def update(self, time: float) -> None:
        """Forget whoever has timed out or is seen leaving. Someone else who walks away has come through the door."""
        if not (self._waiting or self._accounted_at):
            return
        oldest_time = time - WAIT_TIMEOUT_S
        self._waiting = [person for person in self._waiting if person.last_seen_at >= oldest_time]
        self._accounted_at = {name: when for name, when in self._accounted_at.items() if when >= oldest_time}
        for track in [track for track in self._emerging if track.distance_m > math.hypot(*track.origin) + LEFT_M]:
            self._emerging.remove(track)
            self._remove_match(track, estimate_height(track.history))

    def record_badge(self, holder: str, time: float, open_visits: list[Visit]) -> None:
        """A badge accounts for one person, unless `holder` is already accounted for by a name or an earlier badge."""
        is_known = holder in self._accounted_at
        self._accounted_at[holder] = time
        if is_known or any(visit.person == holder for visit in open_visits):
            return
        unnamed = [visit.track for visit in open_visits if visit.person is None and is_at_door(visit.track)]
        if tracks := [track for track in unnamed if track not in self._badged]:
            self._badged.add(min(tracks, key=lambda track: track.distance_m))
        elif self._waiting:
            del self._waiting[0]  # whoever it was, the count then stays up for longest

    def _remove_match(self, track: Track, height_m: float) -> None:
        """Forget the waiting person, if any, who came back into view as `track`."""
        for person in self._waiting:
            is_where_expected = math.dist(person.position, track.origin) <= SAME_POSITION_M
            is_same_height = abs(person.height_m - height_m) <= SAME_HEIGHT_M
            if person.last_seen_at <= track.began and is_where_expected and is_same_height:
                self._waiting.remove(person)
                return


def is_at_door(track: Track, first: bool = False) -> bool:
    """Near the camera, or half below its view, at the track's latest sighting or its `first`."""
    body = track.history[0].body if first else track.last.body
    return math.hypot(*body.position) <= DOOR_ZONE_M or body.height / 2 < body.seen_above < math.inf
