"""What `health` says about the field. It is retained on the broker, so it names nobody."""

from typing import Literal

from msgspec import Struct

Refusal = Literal[
    "not_authentic",  # forged, damaged on the way, or sealed with another key
    "newer_format",
    "damaged",  # truly from the trainer, but it does not load or run here
    "wrong_kind",
    "older",
    "holds_erased",
    "cannot_store",
]


class Refused(Exception):
    """A pushed model was not put in use."""

    def __init__(self, why: Refusal, model: str | None = None) -> None:
        super().__init__(why)
        self.why, self.model = why, model


class Rate(Struct):
    """Each bound on the true share is exact (Clopper and Pearson), and holds with 95% confidence."""

    count: int
    of: int
    low: float
    high: float


class BadgeHealth(Struct):
    """Since this model was put in use, or shadow mode was last switched."""

    named: Rate
    missed: Rate
    misnamed: Rate
    outsiders_named: Rate  # of the walks of badge holders who are not enrolled
    unpaired: int  # badges that did not belong to exactly one lone walker
    kept: int
    discarded: int  # walks that did not fit the badge's owner


class Offer(Struct):
    """The latest model that was pushed."""

    model: str | None  # its id, unless it could not be opened
    refused: Refusal | None


class FieldHealth(Struct):
    badges: BadgeHealth
    listens: str | None  # the topic on which it takes models, if it has a key
    offer: Offer | None
    erasures: int  # how many this unit knows of
