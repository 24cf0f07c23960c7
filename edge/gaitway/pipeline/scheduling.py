"""Splitting a track into approaches, and timing the identification attempts. Thresholds are set on these attempts."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

from gaitway.events import Direction, Reason
from gaitway.methods.base import Method
from gaitway.pipeline.approach import Approach
from gaitway.pipeline.tracking import Track
from gaitway.rig import Kind

FIRST_ATTEMPT_S = 1.8  # someone following 1.2 s behind has been confirmed as a person by then
ATTEMPT_INTERVAL_M = 0.5
MAX_ATTEMPTS = 10  # in one approach: each is another chance for a stranger
STILL_M, STILL_S = 0.25, 1.2  # to stay within this for so long is to stop

MAX_ATTEMPT_DISTANCE_M = 4.0
MAX_NAME_DISTANCE_M = 2.5  # by here a close follower has shown, and a name lasts until its owner is at the door
DOOR_M = 1.2
MIN_APPROACH_DISTANCE_M = 2.5  # after a decision, a walk that starts nearer is someone shifting about at the door
TURN_M = 0.6
TURNING_POINT_M = 0.1
MIN_APPROACH_SPEED = 0.2
TIE_M = 0.25  # about the depth of a trunk: of two people this level, neither is nearer the door

MAX_ROOM_WALK_S = 5.0
MIN_LEAD_M, LANE_WIDTH_M = 0.7, 0.6  # in a room; any less is abreast


class Scheduler(ABC):
    kind: ClassVar[Kind]
    can_overtake: ClassVar[bool]  # whether someone who is no longer ahead ceases to be a leader
    approach: Approach  # the latest
    _attempt_position: tuple[float, float]

    def __init__(self, track: Track, method: Method | None) -> None:
        self.track, self.method = track, method
        self._rest_time, self._rest_position = track.began, track.origin
        self._start_approach(since=track.began)

    @property
    @abstractmethod
    def direction(self) -> Direction: ...

    @property
    def is_final(self) -> bool:
        """Whether the approach has ended, and no other is likely to follow."""
        return self.approach.end_reason is not None

    @property
    def is_receding(self) -> bool:
        return False

    @property
    def may_name(self) -> bool:
        return True

    @property
    def is_well_seen(self) -> bool:
        """Whether a failed attempt now says that they match nobody, and not only that it is early."""
        return True

    @property
    def has_arrived(self) -> bool:
        """Whether they no longer hold back the name of someone behind, if they have a name themselves."""
        return True

    @abstractmethod
    def is_behind(self, other: "Scheduler") -> bool: ...

    def update(self) -> bool:
        """Call once for each sighting. Returns whether an attempt is due."""
        track, time = self.track, self.track.last.time
        if time > self.approach.sightings[-1].time:  # the first call's sighting came with the track's history
            self.approach.add(track.last)
        if math.dist(track.position, self._rest_position) > STILL_M:
            self._rest_time, self._rest_position = time, track.position
            self.approach.has_moved = True
        self._follow_path()
        approach = self.approach
        approach.pushing_frame_count += track.is_pushing
        if track.mixed_at > approach.mixed_at and track.mixed_at >= approach.sightings[0].time:
            approach.discard_until(time)
        if approach.end_reason:
            return False
        if end_reason := "not_walking" if self._is_still else self._get_end_reason():
            approach.end(end_reason)
        if time - track.began < FIRST_ATTEMPT_S or not self._is_in_range():
            return False
        is_too_soon = math.dist(track.position, self._attempt_position) < ATTEMPT_INTERVAL_M
        if not end_reason and (is_too_soon or self._attempt_count >= MAX_ATTEMPTS - 1):
            return False
        self._attempt_count += 1
        self._attempt_position = track.position
        return approach.has_moved

    @property
    def _is_still(self) -> bool:
        return self.track.last.time - self._rest_time >= STILL_S

    def _start_approach(self, since: float) -> None:
        sightings = (sighting for sighting in self.track.history if sighting.time >= since)
        self.approach = Approach(sightings, self.kind, self.method)
        self._attempt_count, self._attempt_position = 0, (math.inf, math.inf)

    def _follow_path(self) -> None:  # noqa: B027
        """Starts a further approach where one begins."""

    def _is_in_range(self) -> bool:
        return True

    @abstractmethod
    def _get_end_reason(self) -> Reason | None: ...


class RoomScheduler(Scheduler):
    """A room has no door in view, so a visit is one approach."""

    kind = "room"
    can_overtake = False  # nothing shows where the door is

    @property
    def direction(self) -> Direction:
        return "across"

    def is_behind(self, other: Scheduler) -> bool:
        if not (self.track.velocity and other.track.velocity):
            return False
        velocity, other_velocity = complex(*self.track.velocity), complex(*other.track.velocity)
        if (other_velocity * velocity.conjugate()).real < 0.5 * abs(velocity) ** 2 or not abs(velocity):
            return False
        offset = (complex(*other.track.position) - complex(*self.track.position)) * abs(velocity) / velocity
        return offset.real > MIN_LEAD_M and abs(offset.imag) < LANE_WIDTH_M

    def _get_end_reason(self) -> Reason | None:
        return "too_short" if self.track.last.time - self.track.began >= MAX_ROOM_WALK_S else None


class CorridorScheduler(Scheduler):
    """An approach starts wherever the walker turns towards the door, or walks on after a stop."""

    kind = "corridor"
    can_overtake = True

    def __init__(self, track: Track, method: Method | None) -> None:
        super().__init__(track, method)
        self._nearest_m = self._farthest_m = math.hypot(*track.origin)  # since the latest turn or stop
        self._has_advanced = self._has_receded = False

    @property
    def direction(self) -> Direction:
        return "away" if self._has_receded and not self._has_advanced else "towards"

    @property
    def is_final(self) -> bool:
        end_reason = self.approach.end_reason
        return end_reason == "too_short" or (end_reason == "not_walking" and self._is_at_reader)

    @property
    def is_receding(self) -> bool:
        return self.track.distance_m > self._nearest_m + TURN_M / 2 and self.track.closing_speed < MIN_APPROACH_SPEED

    @property
    def may_name(self) -> bool:
        is_near = self.track.distance_m <= MAX_NAME_DISTANCE_M or self.is_final
        is_under_way = self.approach.end_reason in (None, "too_short")
        return is_near and is_under_way and self.track.closing_speed >= MIN_APPROACH_SPEED

    @property
    def is_well_seen(self) -> bool:
        return self._is_at_reader or self.is_final

    @property
    def has_arrived(self) -> bool:
        return self.track.distance_m <= DOOR_M

    def is_behind(self, other: Scheduler) -> bool:
        return other.track.distance_m < self.track.distance_m - TIE_M

    @property
    def _is_at_reader(self) -> bool:
        return self.track.distance_m < MIN_APPROACH_DISTANCE_M

    def _follow_path(self) -> None:
        distance_m = self.track.distance_m
        if self._is_still:
            self._nearest_m = self._farthest_m = distance_m
        self._nearest_m, self._farthest_m = min(self._nearest_m, distance_m), max(self._farthest_m, distance_m)
        self._has_advanced |= distance_m < self._farthest_m - TURN_M
        self._has_receded |= self.is_receding
        if not self.approach.end_reason:
            return
        may_restart = self._farthest_m >= MIN_APPROACH_DISTANCE_M or self.approach.end_reason == "walking_away"
        if may_restart and distance_m < self._farthest_m - TURN_M / 2:
            history, turning_point_m = self.track.history, self._farthest_m - TURNING_POINT_M
            times = [time for time, body in history if math.hypot(*body.position) >= turning_point_m]
            self._start_approach(since=max(times, default=history[0].time))
            self._nearest_m, self.approach.has_moved = distance_m, True

    def _is_in_range(self) -> bool:
        return self.track.distance_m <= min(MAX_ATTEMPT_DISTANCE_M, self._nearest_m + TURN_M / 2)

    def _get_end_reason(self) -> Reason | None:
        track = self.track
        if track.distance_m > self._nearest_m + TURN_M:
            self._farthest_m = track.distance_m
            return "walking_away"
        # The last attempt must come before the door, so predict two frames ahead.
        is_arriving = math.hypot(*track.expected(track.last.time + 2 * track.frame_period_s)) <= DOOR_M
        if is_arriving and track.distance_m < self._farthest_m - STILL_M:
            self._farthest_m = track.distance_m
            return "too_short"
        return None


SCHEDULERS: dict[Kind, type[Scheduler]] = {"corridor": CorridorScheduler, "room": RoomScheduler}
