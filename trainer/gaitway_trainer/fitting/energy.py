"""Fitting the energy images: one template for each person, and a weight for each section."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import helper

from gaitway.frames import Array
from gaitway.kernel import kernel
from gaitway.methods.energy import GRAPH, fuse
from gaitway.methods.energy.images import SECTIONS
from gaitway.rig import Kind
from gaitway_trainer.fitting.base import Example, Fit, Fitter
from gaitway_trainer.fitting.graph import graph_of

POWER = 2.5


def fit(examples: Sequence[Example], kind: Kind) -> Fit:
    templates = templates_of(examples)
    settings = settings_for(templates, POWER)
    return Fit(
        settings,
        lambda features: fuse(distances(templates, features), settings),
        lambda: {GRAPH: distance_graph(templates)},
    )


def templates_of(examples: Sequence[Example]) -> Array:
    """[people, sections, pixels]: the mean of each person's walks, at their nearest cycle."""
    nearest: dict[str, list[Array]] = {}
    for example in examples:
        nearest.setdefault(example.person, []).append(example.looks[-1])
    return np.array([np.mean(nearest[person], axis=0) for person in sorted(nearest)], np.float32)


@kernel
def distances(templates: Array, features: Array) -> Array:
    """[people, sections]: the mean absolute difference."""
    people, sections, pixels = templates.shape
    found = np.empty((people, sections))
    for person in range(people):
        for section in range(sections):
            total = np.float32(0)
            for n in range(pixels):
                total += abs(templates[person, section, n] - features[section, n])
            found[person, section] = total / pixels
    return found


def settings_for(templates: Array, power: float) -> dict[str, Any]:
    names = SECTIONS if templates.shape[1] > 1 else ["whole"]
    return {"power": power, "weights": dict(zip(names, weights(templates, power).tolist(), strict=True))}


def weights(templates: Array, power: float) -> Array:
    """Each section's share of the distances between all pairs of people, to this power; scaled to sum to one."""
    people = len(templates)
    # In sorted order, the k-th value is above k others and below the rest, which sums all pairs without forming them.
    spread = np.tensordot(2.0 * np.arange(people) - people + 1, np.sort(templates, axis=0), 1).sum(axis=1)
    shares = (spread / spread.sum()) ** power if spread.sum() > 0 else np.ones(len(spread))
    return np.asarray(shares / shares.sum())


def distance_graph(templates: Array) -> bytes:
    nodes = [
        helper.make_node("Sub", ["templates", "features"], ["difference"]),
        helper.make_node("Abs", ["difference"], ["size"]),
        helper.make_node("ReduceMean", ["size"], ["distances"], axes=[2], keepdims=0),
    ]
    return graph_of(nodes, {"templates": templates}, templates.shape[1:], templates.shape[:2])


GEI = GENI = GDE = PGDE = DGDE = PDGDE = FGDE = Fitter(fit)
