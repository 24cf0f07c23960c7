"""Which walks training may use, and what the model then says about its people."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from gaitway.errors import BadInput
from gaitway.field.consent import consent_in
from gaitway.field.erasure import Erasure, erased_at, merged, outlives, read_erasures
from gaitway.field.keeping import CHECK
from gaitway.field.names import enrolled, folded
from gaitway.field.register import Member, Register, register_of
from gaitway.field.roster import read_roster
from gaitway.field.walks import recorded_at
from gaitway.model import pack, unpack
from gaitway.site import Walk


def known_erasures(sites: Sequence[Path], previous: Path | None = None) -> list[Erasure]:
    """The sites' records, and those of the model that is being replaced, in case a site was restored without them."""
    erasures = read_erasures(*sites)
    if previous:
        with suppress(OSError, BadInput):  # there is none yet, or it is to be replaced because it is damaged
            erasures += register_of(unpack(previous.read_bytes(), previous)[0]).erasures
    return merged(erasures)


def unerased(walks: Iterable[Walk], erasures: Sequence[Erasure]) -> list[Walk]:
    """A copy from a unit that was offline, or from a backup, can bring an erased person's walks back."""
    when = cache(lambda person: erased_at(erasures, person))
    return [walk for walk in walks if not (erased := when(walk.person)) or outlives(walk.folder, erased)]


def is_held_out(walk: Walk) -> bool:
    return walk.label == CHECK and recorded_at(walk.folder) is not None


def trainable(sites: Sequence[Path], walks: Iterable[Walk], previous: Path | None = None) -> list[Walk]:
    return [walk for walk in unerased(walks, known_erasures(sites, previous)) if not is_held_out(walk)]


def walk_digest(walk: Walk) -> str:
    """The same wherever the site is copied to."""
    return hashlib.sha256(f"{walk.person}/{walk.folder.name}".encode(errors="surrogateescape")).hexdigest()[:12]


def register_for(
    sites: Sequence[Path], used: Iterable[Walk], previous: Path | None = None, masks: bool = False
) -> Register:
    used, roster = list(used), read_roster(*sites)
    members = {walk.person: Member() for walk in used}
    for person, member in members.items():
        if entry := roster.get(folded(person)):
            member.badges, member.expires = entry.badges, entry.expires
    for person, folder in (each for site in sites for each in enrolled(site)):
        if person in members and (consent := consent_in(folder)):
            member = members[person]
            if member.agreed is None or consent.given > member.agreed:  # their latest word, at whichever door
                member.agreed, member.keep_walks = consent.given, consent.keep_walks
    return Register(
        members=members,
        erasures=tuple(known_erasures(sites, previous)),
        walks=tuple(sorted(set(map(walk_digest, used)))),
        sites=tuple(str(site.resolve()) for site in sites),
        masks=masks,
    )


def with_register(
    data: bytes, sites: Sequence[Path], used: Iterable[Walk], previous: Path | None = None, masks: bool = False
) -> bytes:
    manifest, graphs = unpack(data, "the new model")
    manifest.register = msgspec.to_builtins(register_for(sites, used, previous, masks))
    return pack(manifest, graphs)
