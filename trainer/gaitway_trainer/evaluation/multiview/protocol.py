"""The paper's protocol and measure: folds by trajectory, and the share of windows voted right, by class."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.methods.angles import angle_count, signatures
from gaitway_trainer.evaluation.multiview.walks import Carving, Described
from gaitway_trainer.fitting.angles.classifier import Classifier, Components, by_class


class Trajectory(NamedTuple):
    """Everyone's n-th walk."""

    name: str
    walks: list[Described]

    @property
    def curved(self) -> bool:
        return 2 * sum(each.curved for each in self.walks) > len(self.walks)


class Outcome(NamedTuple):
    walks: list[tuple[int, Array]]  # whose each test walk was, and the label given to each of its signatures
    features: float  # that the SVM saw

    def rate(self, window: int = 1) -> float:
        if not self.walks:
            return np.nan
        right = [majorities(labels, window) == person for person, labels in self.walks]
        people = np.repeat([person for person, _ in self.walks], list(map(len, right)))
        return by_class(np.concatenate(right), people)


def trajectories_of(walks: Sequence[Described]) -> list[Trajectory]:
    """By folder name where the people share their names for them, and otherwise by order."""
    names = Counter(each.walk.folder.name for each in walks)
    people = Counter(each.walk.person for each in walks)
    shared = len(names) <= max(people.values())
    groups: dict[str, list[Described]] = {}
    turns: Counter[str] = Counter()
    for each in walks:
        turns[each.walk.person] += 1
        groups.setdefault(each.walk.folder.name if shared else f"t{turns[each.walk.person]}", []).append(each)
    return [Trajectory(*group) for group in groups.items()]


def majorities(labels: Array, window: int) -> Array:
    """The winner of each run of `window` labels. A walk with fewer casts one vote with all that it has."""
    runs = np.lib.stride_tricks.sliding_window_view(labels, min(window, len(labels)))
    return np.array([np.bincount(run).argmax() for run in runs])


def trial(
    taught: Sequence[Described], tested: Sequence[Described], carving: Carving, levels: int, ldas: Sequence[bool]
) -> dict[bool, Outcome]:
    """With LDA or without, as asked. Nothing about the tested walks reaches PCA, LDA or the SVM's tuning."""
    taught, tested = ([each for each in group if carving in each.descriptors] for group in (taught, tested))
    people = {person: n for n, person in enumerate(sorted({each.walk.person for each in taught}))}
    if len(people) < 2:
        return dict.fromkeys(ldas, Outcome([], np.nan))

    def rows(each: Described) -> Array:
        return each.descriptors[carving][:, : angle_count(levels)]

    components = Components(list(map(rows, taught)), np.array([people[each.walk.person] for each in taught]))
    known = [(people[each.walk.person], signatures(rows(each))) for each in tested if each.walk.person in people]
    classifiers = {lda: Classifier(components, lda) for lda in ldas}
    return {
        lda: Outcome([(person, each.predict(walk)) for person, walk in known], each.settings["dimensions"])
        for lda, each in classifiers.items()
    }


def folds(
    trajectories: Sequence[Trajectory], carving: Carving, levels: int, ldas: Sequence[bool]
) -> dict[bool, list[Outcome]]:
    """Each trajectory in turn is tested on a fit to the others."""
    results = [
        trial(
            [walk for other in trajectories if other is not one for walk in other.walks],
            one.walks,
            carving,
            levels,
            ldas,
        )
        for one in trajectories
    ]
    return {lda: [result[lda] for result in results] for lda in ldas}


def average(values: Sequence[float]) -> float:
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else np.nan


def mean_rate(outcomes: Sequence[Outcome], window: int = 1) -> float:
    return average([outcome.rate(window) for outcome in outcomes])
