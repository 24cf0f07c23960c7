"""What a model carries about its people, so that every door treats them alike."""

from collections.abc import Sequence
from datetime import date

import msgspec

from gaitway.field import records
from gaitway.field.consent import Moment
from gaitway.field.erasure import Erasure
from gaitway.model import Manifest


class Member(msgspec.Struct, omit_defaults=True):
    badges: list[str] = []
    expires: date | None = None  # the last day on which they are named
    keep_walks: bool = False
    agreed: Moment | None = None


class Register(records.Record, kw_only=True):
    members: dict[str, Member] = msgspec.field(default_factory=dict)
    erasures: tuple[Erasure, ...] = ()  # all that training knew of and obeyed
    walks: tuple[str, ...] = ()  # digests of those it was trained on, to tell which are held out
    sites: tuple[str, ...] = ()  # where the trainer found them
    masks: bool = False  # and whether it was told that they hold masks


def register_of(manifest: Manifest) -> Register:
    return records.decode(msgspec.json.encode(manifest.register), Register, "the model's register")


def erased_in(manifest: Manifest, erasures: Sequence[Erasure]) -> set[str]:
    """The people whom a model still holds, because it was trained without knowing of their erasure."""
    obeyed = {erasure.id for erasure in register_of(manifest).erasures}
    missed = [erasure for erasure in erasures if erasure.id not in obeyed]
    return {person for erasure in missed for person in manifest.people if erasure.is_of(person)}
