"""Whom a site manager should know about: people who look alike, and people who should enrol again."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitway_trainer.fitting.base import Example
from gaitway_trainer.training.rates import share_named
from gaitway_trainer.training.trials import Attempts

LEAST_WALKS = 3


class LookAlike(NamedTuple):
    person: str
    taken_for: str
    walks: int  # of `person`, that passed for the other's

    def __str__(self) -> str:
        return (
            f"{self.person} looks like {self.taken_for} in {self.walks} of their walks; "
            "check that these are two people and that no walk is misfiled, and enrol more walks of both"
        )


class PoorEnrolment(NamedTuple):
    person: str
    why: str

    def __str__(self) -> str:
        return f"{self.person} should enrol again: {self.why}"


def look_alikes(trials: Attempts, examples: Sequence[Example], threshold: float) -> list[LookAlike]:
    """A close pair raises the threshold itself, so scoring like a typical member counts too. The closest come first."""
    people = {example.person for example in examples}
    own = [each.evidence for each in trials.members if each.right]
    bar = min(threshold, float(np.quantile(own, 0.5))) if own else threshold
    pairs: Counter[tuple[str, str]] = Counter()
    for group in (trials.strangers, trials.members):  # the same walks, so the greater count stands
        passed = sorted((each for each in group if each.evidence >= bar), key=lambda each: -each.evidence)
        pairs |= Counter((each.person, each.taken_for) for each in passed if not each.right and each.person in people)
    found: dict[frozenset[str], LookAlike] = {}
    for pair, walks in pairs.most_common():
        found.setdefault(frozenset(pair), LookAlike(*pair, walks))
    return list(found.values())


def poor_enrolments(trials: Attempts, examples: Sequence[Example], threshold: float) -> list[PoorEnrolment]:
    most_are_named = share_named(trials.members, threshold, right=True).share >= 0.5
    tried = Counter(each.person for each in trials.members)
    ranked = Counter(each.person for each in trials.members if each.right)
    named = Counter(each.person for each in trials.members if each.get_name(threshold) == each.person)
    poor = []
    for person, walks in sorted(Counter(example.person for example in examples).items()):
        if walks < LEAST_WALKS:
            poor.append(PoorEnrolment(person, f"only {walks} of their walks can be used, and four are wanted"))
        elif ranked[person] < tried[person] / 2:
            poor.append(PoorEnrolment(person, "most of their walks are more like someone else's than like each other"))
        elif most_are_named and named[person] < tried[person] / 2:
            poor.append(PoorEnrolment(person, f"only {named[person]} of their {tried[person]} walks would be named"))
    return poor
