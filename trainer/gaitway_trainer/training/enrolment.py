"""Everyone's walks at one or more sites, as examples to fit."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gaitway.errors import BadInput
from gaitway.methods import method_named
from gaitway.rig import Kind
from gaitway.site import Site, Walk
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.fleet.register import is_held_out, known_erasures, unerased
from gaitway_trainer.training.cache import Features
from gaitway_trainer.training.extraction import extract

MOST_PEOPLE = 2000
ERASED = "this person was erased; `gaitway enrol` records new consent"


class Skipped(NamedTuple):
    walk: Walk
    why: str

    def __str__(self) -> str:
        return f"{self.walk.folder}: {self.why}"


@dataclass(frozen=True)
class Enrolment:
    kind: Kind
    used: dict[Walk, Example]
    skipped: list[Skipped]

    @property
    def examples(self) -> list[Example]:
        return list(self.used.values())

    @property
    def absent(self) -> list[str]:
        """Those with no walk that can be used."""
        return sorted({each.walk.person for each in self.skipped} - {walk.person for walk in self.used})


def read_enrolment(
    folders: Sequence[Path],
    methods: Sequence[str],
    masks: bool = False,
    cached: bool = True,
    previous: Path | None = None,
) -> dict[str, Enrolment]:
    """Under each method. A name that is at several sites is one person. Whom the `previous` model erased stays out."""
    sites = [Site(folder) for folder in {folder.resolve(): folder for folder in folders}.values()]
    kind = sites[0].rig.kind
    for site in sites:
        if site.rig.kind != kind:
            raise BadInput(site.folder, f"this is a {site.rig.kind} and {folders[0]} is a {kind}; train them apart")
    for method in methods:
        if kind not in method_named(method).kinds:
            raise BadInput(folders[0], f"this is a {kind}, where `{method}` does not work")
    walks = [walk for site in sites for walk in site.walks()]
    allowed = dict.fromkeys(unerased(walks, known_erasures(folders, previous)))
    erased = [Skipped(walk, ERASED) for walk in walks if walk not in allowed]
    walks = [walk for walk in allowed if not is_held_out(walk)]
    if len({walk.person for walk in walks}) > MOST_PEOPLE:
        raise BadInput(folders[0] / "enrol", f"a model holds at most {MOST_PEOPLE} people")
    found = extract(walks, methods, masks, cached)
    return {method: sort_out(kind, walks, [each[method] for each in found], erased) for method in methods}


def sort_out(kind: Kind, walks: Sequence[Walk], found: Sequence[Features], erased: list[Skipped]) -> Enrolment:
    enrolment = Enrolment(kind, {}, list(erased))
    first_with: dict[bytes, Walk] = {}
    for walk, features in zip(walks, found, strict=True):
        if features.problem:
            enrolment.skipped.append(Skipped(walk, features.problem))
            continue
        first = first_with.setdefault(hashlib.sha256(features.looks[-1].tobytes()).digest(), walk)
        if first.person != walk.person:
            raise BadInput(walk.folder, f"this is the same walk as {first.folder}; remove the one that is misfiled")
        if first is walk:
            enrolment.used[walk] = Example(walk.person, walk.label, features.looks, features.changes)
        else:  # a copy would pass for a held-out walk, and flatter the model
            enrolment.skipped.append(Skipped(walk, f"it is a copy of {first.folder}"))
    return enrolment
