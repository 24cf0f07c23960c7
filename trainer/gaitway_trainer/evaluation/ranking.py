"""The frontal paper's protocol: one walk of each person is the gallery, and the rest are probes."""

from collections.abc import Callable, Sequence

from gaitway.methods.energy import fuse
from gaitway.rig import Kind
from gaitway_trainer.evaluation.results import OVERALL, Ranks
from gaitway_trainer.fitting import energy
from gaitway_trainer.fitting.base import Example, Fitter
from gaitway_trainer.training.rates import Rate
from gaitway_trainer.training.trials import Attempt, people_of, rank_of, walks_by_person

UNLABELLED = "unlabelled"
GALLERY_LABELS = "normal", "straight"
POWERS = 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0, 4.5, 5.0


def by_label[Summary](
    attempts: Sequence[Attempt], summary: Callable[[Sequence[Attempt]], Summary]
) -> dict[str, Summary]:
    groups: dict[str, list[Attempt]] = {}
    for each in attempts:
        groups.setdefault(each.label or UNLABELLED, []).append(each)
    return {label: summary(group) for label, group in (groups | {OVERALL: list(attempts)}).items()}


def ranks(attempts: Sequence[Attempt]) -> Ranks:
    first, fifth = (Rate(sum(0 < each.rank <= best for each in attempts), len(attempts)) for best in (1, 5))
    return Ranks(first, fifth)


def gallery_and_probes(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Each person's first normal walk is their gallery; or their first, if none is labelled so."""
    own = walks_by_person(examples).values()
    gallery = [min(walks, key=lambda walk: walk.label.lower() not in GALLERY_LABELS) for walks in own]
    chosen = set(gallery)
    return gallery, [example for example in examples if example not in chosen]


def ranked(probes: Sequence[Example], places: Sequence[int]) -> dict[str, Ranks]:
    found = [Attempt(probe.person, (), probe.label, rank) for probe, rank in zip(probes, places, strict=True)]
    return by_label(found, ranks)


def one_walk(fitter: Fitter, examples: Sequence[Example], kind: Kind) -> dict[str, Ranks]:
    gallery, probes = gallery_and_probes(examples)
    fit, people = fitter.fit(gallery, kind), people_of(gallery)
    return ranked(probes, [rank_of(probe.person, people, fit.match(probe.looks[-1]).scores) for probe in probes])


def sweep(examples: Sequence[Example]) -> dict[float, dict[str, Ranks]]:
    """`one_walk` for `fgde` at each power `p`, which changes only the weights."""
    gallery, probes = gallery_and_probes(examples)
    templates, people = energy.templates_of(gallery), people_of(gallery)
    apart = [(probe.person, energy.distances(templates, probe.looks[-1])) for probe in probes]
    return {
        power: ranked(probes, [rank_of(person, people, fuse(each, settings).scores) for person, each in apart])
        for power in POWERS
        for settings in [energy.settings_for(templates, power)]
    }
