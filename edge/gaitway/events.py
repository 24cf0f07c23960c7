"""The contract with the building: every topic, with its payload, QoS and retention."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

NAME_LIFETIME = timedelta(seconds=2)

Outcome = Literal["identified", "unknown", "unsure"]
Direction = Literal["towards", "away", "across"]
Reason = Literal[  # `gaitway.reasons` explains each
    "matched",
    "no_match",
    "blocked",
    "no_model",
    "too_short",
    "not_walking",
    "occluded",
    "no_depth",
    "odd_shape",
    "walking_away",
    "behind_unnamed",
    "not_nearest",
    "ambiguous",
    "bad_view",
]
Availability = Literal["online", "offline"]
CameraState = Literal["starting", "ok", "unplugged", "stalled", "frozen", "covered", "moved", "mismatched"]


def doc(text: str) -> Meta:
    """A field's description in the JSON Schema and the reference."""
    return Meta(description=text)


class Event(Struct, tag_field="event", kw_only=True):
    unit: Annotated[str, doc("The unit's name.")]
    time: Annotated[datetime, doc("When the frame behind it was captured: RFC 3339, UTC.")]


class AboutVisit(Event, kw_only=True):
    visit: Annotated[str, doc("A random id, shared by the events of one visit.")]
    model: Annotated[str | None, doc("The id of the model that decided.")]
    others: Annotated[
        int,
        doc(
            "The most other people who have shared the zone so far. In a corridor that includes a hidden follower, "
            "and whoever may still wait unnamed at the door, out of view."
        ),
    ]


class Identity(AboutVisit, tag="identity", kw_only=True):
    """Once a visit, when a person is named. This is the only topic to act on."""

    person: Annotated[str, doc("The name under which they enrolled.")]
    confidence: Annotated[float, doc("The estimated chance that the name is right, from 0 to 1.")]
    expires: Annotated[datetime, doc("2 s after `time`. Drop the name once this has passed.")]
    distance_m: Annotated[float, doc("Corridors only: along the floor from the camera.")] | UnsetType = UNSET


class Unidentified(AboutVisit, tag="unidentified", kw_only=True):
    """Once a visit that gets no name, in time for the door to ask for a badge."""

    outcome: Outcome
    reason: Reason


class Candidate(Struct):
    person: str
    score: float


class VisitRecord(AboutVisit, tag="visit", kw_only=True):
    """The record, when the person has left. It may come late or twice, so never act on it."""

    outcome: Outcome
    person: Annotated[str | None, doc("Null unless the outcome is `identified`.")]
    published: Annotated[bool, doc("Whether the broker took the `identity`: not in an outage or in shadow mode.")]
    reason: Reason
    direction: Direction
    duration_s: Annotated[float, doc("How long they were in view.")]
    height_m: Annotated[float, doc("Only from `identify --explain`; never published.")] | UnsetType = UNSET
    ranking: Annotated[list[Candidate], doc("Only from `identify --explain`; never published.")] | UnsetType = UNSET


class Presence(Event, tag="presence", kw_only=True):
    """When the number of people in the zone changes."""

    count: Annotated[int, doc("It means nothing while the unit is `offline`.")]


class Health(Event, tag="health", kw_only=True):
    """Every minute, and when a state changes. Counts run from the start of the process, but for `lost_visits`."""

    online: Annotated[bool, doc("The same as `availability`, but never corrected by the last will.")]
    problems: Annotated[dict[str, str], doc("What is wrong now, by part. Empty when all is well.")]
    cameras: dict[str, CameraState]
    fps: Annotated[float, doc("Frames processed each second, lately.")]
    dropped_frames: Annotated[int, doc("Frames skipped so as not to fall behind.")]
    latency_ms: Annotated[float, doc("From capture to decision, for the slowest recent frame.")]
    model: Annotated[str | None, doc("The id of the model in use.")]
    shadow: bool
    temperature_c: Annotated[float | None, doc("Of the hottest sensor, if the machine has one.")]
    clock_synchronized: Annotated[bool | None, doc("As the kernel reports it; null if it will not say.")]
    unknown_run: Annotated[int, doc("`unknown` visits since the last name: someone may be trying again and again.")]
    longest_unknown_run: int
    visits: Annotated[dict[str, int], doc("Counts by outcome.")]
    queued_visits: Annotated[int, doc("Records that wait for the broker.")]
    lost_visits: Annotated[int, doc("Records ever dropped from a full queue, or found damaged.")]
    errors: Annotated[dict[str, int], doc("How often each part has had a problem.")]
    version: str
    uptime_s: int
    sync: Annotated[Any, doc("A room's live cameras: their skew, and each one's delay, drift and losses.")] = None
    field: Annotated[Any, doc("What badges show of named, missed and misnamed walks, and the rollout's state.")] = None


class Badge(Struct):
    """The building saw a badge at this door. A retained or stale one is ignored."""

    person: Annotated[str, doc("A name, or a badge id from the roster.")]
    time: Annotated[datetime, Meta(tz=True), doc("When: RFC 3339, with its offset.")]


@dataclass(frozen=True)
class Topic:
    name: str
    payload: Any  # a type
    qos: int
    retain: bool = False
    live: bool = False  # sent within `NAME_LIFETIME` of its frame, or never
    incoming: bool = False
    most_bytes: int = 4096  # of an incoming message
    about: str = ""  # where the payload's type does not say
    pattern: str = "gaitway/{unit}/{name}"

    def of(self, unit: str = "", **parts: str) -> str:
        return self.pattern.format(unit=unit, name=self.name, **parts)


IDENTITY = Topic("identity", Identity, qos=0, live=True)
UNIDENTIFIED = Topic("unidentified", Unidentified, qos=0, live=True)
VISIT = Topic("visit", VisitRecord, qos=1)
PRESENCE = Topic("presence", Presence, qos=1, retain=True)
AVAILABILITY = Topic(
    "availability",
    Availability,
    qos=1,
    retain=True,
    about="`online` or `offline` as plain text; also the last will. `online` means that it can see and decide.",
)
HEALTH = Topic("health", Health, qos=1, retain=True)
BADGE = Topic("badge", Badge, qos=1, incoming=True)
MODEL = Topic(
    "model",
    bytes,
    qos=1,
    retain=True,
    incoming=True,
    most_bytes=128 * 2**20,
    about="A signed and encrypted model from `gaitway-trainer push`, retained so that a unit catches up.",
    pattern="gaitway-models/{fleet}/{kind}",
)

TOPICS = IDENTITY, UNIDENTIFIED, VISIT, PRESENCE, AVAILABILITY, HEALTH, BADGE, MODEL
