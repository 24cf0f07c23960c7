"""Whether a new model is worse than the current one, on walks that neither was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from scipy.stats import binom, fisher_exact

from gaitway.field.erasure import Erasure, erased_at
from gaitway.field.register import register_of
from gaitway.frames import Array
from gaitway.model import Model
from gaitway.pipeline.decision import get_top_candidate, select_candidate
from gaitway.site import Site, Walk
from gaitway_trainer.fleet.register import unerased, walk_digest
from gaitway_trainer.training.extraction import extract

CHANCE = 0.1  # a loss that luck would give more often than this is no loss
ENOUGH_WALKS = 10
TOLERATED_WRONG = 0.01


@dataclass(frozen=True)
class Comparison:
    summary: str
    worse: list[str]  # why


def compare(new: Model, current: Model, sites: Sequence[Path], erasures: Sequence[Erasure]) -> Comparison:
    worse = []
    if lost := [who for who in sorted(set(current.people) - set(new.people)) if not erased_at(erasures, who)]:
        worse.append(f"it lacks {listed(lost)} (name every site when training, and erase with `forget`)")
    allowed = [model.manifest.measured.get("stranger_rate", 0) for model in (new, current)]
    if allowed[0] > allowed[1]:
        worse.append(f"it allows a name for {allowed[0]:.2%} of strangers' walks, against {allowed[1]:.2%}")
    trained_on = {digest for model in (new, current) for digest in register_of(model.manifest).walks}
    walks = unerased((walk for site in sites for walk in Site(site).walks()), erasures)
    walks = [walk for walk in walks if walk_digest(walk) not in trained_on]
    parts = [on_walks(new, current, walks)] if walks else []
    if len(walks) < ENOUGH_WALKS:
        parts.append(on_folds(new, current))
    return Comparison(" ".join(part.summary for part in parts), worse + [why for part in parts for why in part.worse])


def on_walks(new: Model, current: Model, walks: Sequence[Walk]) -> Comparison:
    """The walks are the same, so only those on which the models differ count: a sign test."""
    methods = sorted({new.manifest.method, current.manifest.method})
    found = extract(walks, methods, register_of(new.manifest).masks)
    gained = lost = 0
    right, wrong = [0, 0], [0, 0]
    for walk, features in zip(walks, found, strict=True):
        names = [name_given(model, features[model.manifest.method].looks) for model in (new, current)]
        for n, name in enumerate(names):
            right[n] += name == walk.person
            wrong[n] += name not in (None, walk.person)
        if walk.person in current.people:  # naming a newcomer makes up for nothing
            gained += names[0] == walk.person != names[1]
            lost += names[1] == walk.person != names[0]
    worse = []
    if lost > gained and binom.cdf(gained, gained + lost, 0.5) < CHANCE:
        worse.append(f"it misses {lost} held-out walks that the current model names, and gains {gained}")
    if wrong[0] > max(wrong[1], TOLERATED_WRONG * len(walks)):
        worse.append(f"it gives {wrong[0]} held-out walks a wrong name, against {wrong[1]}")
    summary = (
        f"Of {len(walks)} held-out walks, the new model names {right[0]} rightly and {wrong[0]} wrongly; "
        f"the current one, {right[1]} and {wrong[1]}."
    )
    return Comparison(summary, worse)


def on_folds(new: Model, current: Model) -> Comparison:
    """Each model's cross-validation in training, which also held walks out, though not the same ones."""
    (named, walks), (named_before, walks_before) = (cross_validated(model) for model in (new, current))
    if not (walks and walks_before):
        return Comparison("There are too few held-out walks to compare the models' accuracy.", [])
    table = [[named, walks - named], [named_before, walks_before - named_before]]
    figures = f"{named} of {walks} walks, against {named_before} of {walks_before}"
    is_worse = fisher_exact(table, alternative="less").pvalue < CHANCE / 2
    summary = f"In training's cross-validation, the new model named {figures} for the current one."
    return Comparison(summary, [f"in cross-validation it named {figures}"] if is_worse else [])


def cross_validated(model: Model) -> tuple[int, int]:
    named = model.manifest.measured.get("named", {})
    return named.get("hits", 0), named.get("trials", 0)


def name_given(model: Model, looks: Sequence[Array]) -> str | None:
    candidates = (get_top_candidate(match, model.people) for match in map(model.match, looks) if match)
    candidate = select_candidate(candidates, model.manifest.threshold)
    return candidate.person if candidate else None


def listed(people: Sequence[str]) -> str:
    return ", ".join(people[:5]) + (f" and {len(people) - 5} more" if len(people) > 5 else "")
