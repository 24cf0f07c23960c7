"""One person's stay in view, and the decision about them."""

import math
import secrets
from collections.abc import Callable, Iterable

import numpy as np

from gaitway.events import Candidate, Outcome, Reason
from gaitway.methods.base import Match
from gaitway.model import Model
from gaitway.pipeline.decision import TopCandidate, compute_retry_threshold, get_top_candidate, select_candidate
from gaitway.pipeline.scheduling import Scheduler
from gaitway.pipeline.tracking import Track
from gaitway.reasons import REASONS
from gaitway.vision.body import Sighting, estimate_height

RANKED = 5


class Visit:
    """It has one decision. Someone who approaches again after that begins another visit, on the same track."""

    def __init__(self, scheduler: Scheduler, model: Model | None, previous: "Visit | None" = None) -> None:
        self.id = secrets.token_hex(8)
        self.scheduler, self.track = scheduler, scheduler.track
        self.model = model  # it keeps this model to its end
        self.approach = scheduler.approach
        self.scored_approach = self.approach  # the latest that gave features, or the latest if none did
        self.began = self.approach.sightings[0].time if previous else self.track.began
        self.ended = self.track.last.time
        self.direction = scheduler.direction
        self.others = 0  # the most who were in view
        self.others_or_waiting = 0  # the same, with those out of view at the door
        self.leaders: dict[Track, Visit] = {}  # they stay after leaving the view, since they may be at the door
        self.decided = False
        self.person: str | None = None
        self.confidence = 0.0
        self.reason: Reason | None = None  # for the outcome so far
        self.match: Match | None = None  # at the latest attempt
        self.candidate: TopCandidate | None = None  # accepted, and held until a name may go out
        self._failed_approach_count: int = previous.failed_approach_count if previous and not previous.person else 0
        self._was_rejected = False

    @property
    def outcome(self) -> Outcome:
        return REASONS[self.reason or "too_short"].outcome

    @property
    def sightings(self) -> list[Sighting]:
        return self.scored_approach.sightings

    @property
    def failed_approach_count(self) -> int:
        return self._failed_approach_count + bool(self.approach.probe_features)

    @property
    def needs_features(self) -> bool:
        return not (self.decided or self.candidate or self.approach.end_reason)

    def update(self, is_attempt_due: bool) -> None:
        """Call once for each sighting, after the scheduler's `update`."""
        self.ended, self.direction = self.track.last.time, self.scheduler.direction
        if self.decided:
            return
        if self.scheduler.approach is not self.approach:
            self._failed_approach_count, self.approach = self.failed_approach_count, self.scheduler.approach
            self._forget_candidate()
            if not self.scored_approach.probe_features:
                self.scored_approach = self.approach
        elif self.approach.mixed_at == self.ended:
            self._forget_candidate()
        if is_attempt_due and not self.candidate:
            self._attempt_identification()

    def update_leaders(self, open_visits: Iterable["Visit"]) -> None:
        if self.approach.end_reason and not self.scheduler.is_final:  # between approaches, nobody is ahead
            self.leaders.clear()
            return
        for other in open_visits:
            if self.scheduler.is_behind(other.scheduler):
                self.leaders[other.track] = other
            elif self.scheduler.can_overtake:
                self.leaders.pop(other.track, None)

    def accept_candidate(self, get_objection: Callable[[str], Reason | None]) -> None:
        """Give the held candidate's name, unless it is too soon or something speaks against it."""
        if not (self.model and self.candidate and self.scheduler.may_name) or self.reason in ("blocked", "ambiguous"):
            return
        self.reason = self._get_leader_objection() or get_objection(self.candidate.person) or "matched"
        if self.reason == "matched":
            self.person, self.decided = self.candidate.person, True
            self.confidence = self.model.confidence(self.candidate.evidence)

    def reject(self, reason: Reason | None = None) -> None:
        self.reason, self.decided = reason or self._explain_rejection(), True

    def ranking(self) -> list[Candidate]:
        if self.model and not isinstance(features := self.scored_approach.extract_features(), str):
            self.match = self.model.match(features) or self.match
        if not (self.model and self.match):
            return []
        scores = self.match.scores
        best = [n for n in np.argsort(-scores, kind="stable")[:RANKED] if math.isfinite(scores[n])]
        return [Candidate(self.model.people[n], round(float(scores[n]), 4)) for n in best]

    def lighten(self, keep_cutouts: bool) -> None:
        """Once it has closed, let go of its bodies."""
        self.scored_approach.release_points(keep_cutouts)
        if self.approach is not self.scored_approach:
            self.approach.release_points(keep_cutouts=False)

    def height(self) -> float:
        is_walk_complete = self.scored_approach.end_reason == "too_short"
        return estimate_height(self.sightings if is_walk_complete else [*self.sightings, *self.track.history])

    def _forget_candidate(self) -> None:
        self.candidate = self.reason = None

    def _attempt_identification(self) -> None:
        features = self.approach.extract_features()
        if isinstance(features, str):
            self.reason = features
            return
        self.approach.probe_features.append(features)
        self.scored_approach = self.approach
        if self.model is None:
            self.reason = "no_model"
        elif match := self.model.match(features):
            self.match = match
            threshold = compute_retry_threshold(self.model.manifest, self._failed_approach_count)
            self.candidate = select_candidate([get_top_candidate(match, self.model.people)], threshold)
            self._was_rejected = not self.candidate and (self._was_rejected or self.scheduler.is_well_seen)
            self.reason = "no_match" if self._was_rejected else None
        else:
            self.reason = "odd_shape" if self.model.people else "no_match"

    def _get_leader_objection(self) -> Reason | None:
        leaders = [leader for leader in self.leaders.values() if not leader.scheduler.is_receding]
        if any(leader.person is None for leader in leaders):
            return "behind_unnamed"
        in_view = [leader for leader in leaders if leader.ended == self.ended]
        return None if all(leader.scheduler.has_arrived for leader in in_view) else "not_nearest"

    def _explain_rejection(self) -> Reason:
        approach = self.approach
        if approach.method is None:
            return "no_model"
        if self.reason in (None, "no_match", "too_short") and self.track.follower.is_detected:
            return "occluded"  # the follower's points were measured as the walker's
        if self.reason not in (None, "too_short", "not_walking"):
            return self.reason
        if self._was_rejected and approach.mixed_at == -math.inf:
            return "no_match"
        if approach.end_reason == "walking_away" or self.scheduler.is_receding:
            return "walking_away"
        if approach.probe_features and approach.mixed_at == -math.inf:  # they stopped or left the view too soon
            return approach.end_reason or "too_short"
        return "odd_shape" if approach.has_odd_shape() else approach.diagnose_failure()
