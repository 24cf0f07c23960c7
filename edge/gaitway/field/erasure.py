"""Erasure records, and removing what they cover.

A record holds a salted digest in place of the name. That is enough for a unit that was offline, or a trainer that is
sent an old copy of a site, to tell whose walks to drop.
"""

import hashlib
import hmac
import secrets
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from msgspec import Meta

from gaitway.field import records
from gaitway.field.consent import Moment, consent_in
from gaitway.field.names import enrolled
from gaitway.field.walks import recorded_at
from gaitway.site.naming import entries, subfolders

FOLDER = "erasures"


class Erasure(records.Record, kw_only=True):
    id: Annotated[str, Meta(pattern=r"\A[0-9a-f]{32}\Z")]  # random, and the salt
    time: Moment
    digest: str
    walks: int  # how many the trainer removed

    @classmethod
    def of(cls, person: str, walks: int, time: datetime | None = None) -> "Erasure":
        salt = secrets.token_hex(16)
        return cls(id=salt, time=time or datetime.now(UTC), digest=digest(salt, person), walks=walks)

    def is_of(self, person: str) -> bool:
        return self.digest == digest(self.id, person)


def digest(salt: str, person: str) -> str:
    return hmac.digest(salt.encode(), person.encode(errors="surrogateescape"), hashlib.sha256).hex()


def erasure_files(*places: Path) -> list[Path]:
    """Unlike a glob, this raises an error for a folder that cannot be read."""
    return sorted(path for place in places for path in entries(place / FOLDER) if path.suffix == ".json")


def read_erasures(*places: Path) -> list[Erasure]:
    return merged(erasure for path in erasure_files(*places) if (erasure := records.load(path, Erasure)))


def merged(erasures: Iterable[Erasure]) -> list[Erasure]:
    return sorted({erasure.id: erasure for erasure in erasures}.values(), key=lambda erasure: erasure.time)


def write_erasures(place: Path, erasures: Iterable[Erasure]) -> None:
    for erasure in erasures:
        if not (path := place / FOLDER / f"{erasure.id}.json").exists():
            records.save(path, erasure)


def erased_at(erasures: Sequence[Erasure], person: str) -> datetime | None:
    return max((erasure.time for erasure in erasures if erasure.is_of(person)), default=None)


def agreed_since(person_folder: Path, erased: datetime) -> bool:
    consent = consent_in(person_folder)
    return consent is not None and consent.given > erased


def outlives(walk: Path, erased: datetime) -> bool:
    """Someone may enrol again. A walk that carries no date is then as new as their consent."""
    recorded = recorded_at(walk)
    return recorded > erased if recorded else agreed_since(walk.parent, erased)


def purge(site: Path, erasures: Sequence[Erasure]) -> None:
    """Remove what these erasures cover from a site's enrolment."""
    for person, folder in enrolled(site):
        if erased := erased_at(erasures, person):
            old = [walk for walk in subfolders(folder) if not outlives(walk, erased)]
            came_back = agreed_since(folder, erased) or len(old) < len(subfolders(folder))
            for each in old if came_back else [folder]:
                records.remove(each)
