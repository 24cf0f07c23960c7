"""Cross-validation: how the enrolled walks fare against fits that have not seen them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.pipeline.decision import TopCandidate, get_top_candidate, select_candidate
from gaitway.rig import Kind
from gaitway_trainer.fitting.base import Example, Fit, Fitter

FOLDS = 8


class Attempt(NamedTuple):
    """One walk."""

    person: str
    candidates: Sequence[TopCandidate]  # at each look, in order
    label: str = ""
    rank: int = 0  # of the right person at the last look, from 1; 0 where that is unknown

    @property
    def evidence(self) -> float:
        """The highest threshold at which the walk gets a name."""
        return max(candidate.evidence for candidate in self.candidates)

    @property
    def taken_for(self) -> str:
        return max(self.candidates, key=lambda candidate: candidate.evidence).person

    @property
    def right(self) -> bool:
        return self.person == self.taken_for

    def get_name(self, threshold: float) -> str | None:
        candidate = select_candidate(self.candidates, threshold)
        return candidate.person if candidate else None


class Attempts(NamedTuple):
    strangers: Sequence[Attempt]  # people who were left out
    members: Sequence[Attempt]  # walks that were left out
    decoys: Sequence[Attempt] = ()


def people_of(examples: Iterable[Example]) -> list[str]:
    return sorted({example.person for example in examples})


def walks_by_person(examples: Iterable[Example]) -> dict[str, list[Example]]:
    walks = defaultdict(list)
    for example in examples:
        walks[example.person].append(example)
    return dict(sorted(walks.items()))


def attempt(fit: Fit, people: Sequence[str], walk: Example) -> Attempt:
    matches = [fit.match(look) for look in walk.looks]
    rank = rank_of(walk.person, people, matches[-1].scores)
    return Attempt(walk.person, [get_top_candidate(match, people) for match in matches], walk.label, rank)


def rank_of(person: str, people: Sequence[str], scores: Array) -> int:
    """A tie counts against the right person."""
    return int(np.count_nonzero(~(scores < scores[people.index(person)]))) if person in people else 0


def attempts(fitter: Fitter, kind: Kind, examples: Sequence[Example], held_out: Sequence[Example]) -> list[Attempt]:
    unseen = set(held_out)
    gallery = [example for example in examples if example not in unseen]
    if not gallery or not held_out:
        return []
    fit, people = fitter.fit(gallery, kind), people_of(gallery)
    return [attempt(fit, people, walk) for walk in held_out]


def cross_validate(fitter: Fitter, examples: Sequence[Example], kind: Kind) -> Attempts:
    """People are left out as strangers, and then walks as members, in a number of fits that does not grow."""
    walks = list(walks_by_person(examples).values())
    strangers, members = [], []
    for fold in range(FOLDS):
        strangers += attempts(fitter, kind, examples, [walk for own in walks[fold::FOLDS] for walk in own])
        members += attempts(fitter, kind, examples, [w for own in walks if len(own) > 1 for w in own[fold::FOLDS]])
    return Attempts(strangers, members)
