"""Probabilistic LDA on some of the features: how far a walk is from each person, and from anyone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import helper
from scipy.linalg import eigh

from gaitway.frames import Array
from gaitway_trainer.fitting.graph import graph_of

TAIL = 40  # Student's degrees of freedom

Outfit = tuple[Array, Sequence[Array]]  # the error of a person's enrolled mean, and of a new walk under each load


class Expert:
    def __init__(self, chosen: Array, people: Array, between: Array, outfits: Sequence[Outfit]) -> None:
        self.columns, self.width = np.flatnonzero(chosen), len(chosen)
        block = np.ix_(self.columns, self.columns)
        self.centre = people.mean(0)[self.columns]
        between, offsets = between[block], people[:, self.columns] - self.centre
        axes, means, spreads = [], [], []
        for enrolment, walks in outfits:
            trust = np.linalg.solve(between + enrolment[block], between)
            doubt = between - between @ trust
            for walk in walks:
                # On these axes a person's walks have unit spread, and anyone's are uncorrelated.
                spread, subspace = eigh(walk[block] + between, walk[block] + doubt)
                axes.append(subspace)
                means.append((offsets @ trust @ subspace).T)
                spreads.append(spread[:, None])
        self.axes, self.means, self.spreads = np.array(axes), np.array(means), np.array(spreads)
        self.lengths = (self.means**2).sum(1, keepdims=True)
        self.guesses = len(outfits), len(axes) // len(outfits)

    def settings(self) -> dict[str, Any]:
        person = np.linalg.slogdet(self.axes)[1]
        anyone = person - np.log(self.spreads).sum((1, 2)) / 2
        return {
            "tail": TAIL,
            "dimensions": len(self.columns),
            "person_log_density": person.reshape(self.guesses).tolist(),
            "anyone_log_density": anyone.reshape(self.guesses).tolist(),
        }

    def __call__(self, features: Array) -> list[Array]:
        """[guesses, 1, people + 1] squared distances. The last is from anyone."""
        point = (features[:, self.columns] - self.centre) @ self.axes
        people = (point**2).sum(2, keepdims=True) - 2 * point @ self.means + self.lengths
        return [np.concatenate([people, point**2 @ (1 / self.spreads)], 2)]

    def graph(self) -> bytes:
        nodes = [
            helper.make_node("Gather", ["features", "columns"], ["chosen"], axis=1),
            helper.make_node("Sub", ["chosen", "centre"], ["offset"]),
            helper.make_node("MatMul", ["offset", "axes"], ["point"]),
            helper.make_node("ReduceSumSquare", ["point"], ["length"], axes=[2]),
            helper.make_node("MatMul", ["point", "pulls"], ["overlap"]),
            helper.make_node("Sum", ["length", "overlap", "lengths"], ["people"]),
            helper.make_node("Mul", ["point", "point"], ["squares"]),
            helper.make_node("MatMul", ["squares", "precisions"], ["anyone"]),
            helper.make_node("Concat", ["people", "anyone"], ["distances"], axis=2),
        ]
        constants = {
            "columns": self.columns,
            "centre": self.centre,
            "axes": self.axes,
            "pulls": -2 * self.means,
            "lengths": self.lengths,
            "precisions": 1 / self.spreads,
        }
        return graph_of(nodes, constants, (1, self.width), (len(self.axes), 1, self.means.shape[2] + 1))
