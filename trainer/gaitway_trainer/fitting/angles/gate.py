"""How far a walk lies from each enrolled person, in units of how much one person's gait cycles differ."""

from collections.abc import Sequence

import numpy as np
from onnx import helper

from gaitway.frames import Array
from gaitway.methods.angles import CYCLE_SAMPLES, DISTANCES, summary
from gaitway_trainer.fitting.graph import graph_of

CYCLE_STEP = 3  # descriptors from one training cycle to the next
WITHIN_PRIOR_WALKS, BETWEEN_PRIOR_PEOPLE = 8, 2  # with few of either, their covariance is trusted less
QUIET_SHARE = 0.3  # of the mean variance, added for angles that never varied, such as those above every head


class Gate:
    def __init__(self, walks: Sequence[Array], labels: Array) -> None:
        summaries = np.array([summary(walk) for walk in walks], float)
        centres = np.array([summaries[labels == label].mean(axis=0) for label in np.unique(labels)])
        errors = np.array(
            [
                summary(walk[start : start + CYCLE_SAMPLES]) - centres[label]
                for walk, label in zip(walks, labels, strict=True)
                for start in range(0, len(walk) - CYCLE_SAMPLES + 1, CYCLE_STEP)
            ]
        )
        within, doubt = errors.T @ errors / len(errors), WITHIN_PRIOR_WALKS / (WITHIN_PRIOR_WALKS + len(walks))
        apart = np.diag(within.diagonal() + QUIET_SHARE * within.diagonal().mean() + 1e-9)
        whiten = np.linalg.cholesky(np.linalg.inv((1 - doubt) * within + doubt * apart))
        # Directions in which people differ count for more. None is dropped: a stranger may differ in any.
        offsets, doubt = (centres - centres.mean(axis=0)) @ whiten, min(BETWEEN_PRIOR_PEOPLE / len(centres), 1)
        between, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        between = (1 - doubt) * between.clip(0) + doubt * between.mean() + 1e-6
        weights = between / (between + 1)
        self.map = whiten @ axes * np.sqrt(weights / weights.sum())
        self.centres = centres @ self.map

    def distances(self, summary: Array) -> Array:
        return np.asarray(np.linalg.norm(summary @ self.map - self.centres, axis=1))

    def export(self) -> bytes:
        nodes = [
            helper.make_node("MatMul", ["features", "map"], ["point"]),
            helper.make_node("Sub", ["centres", "point"], ["offsets"]),
            helper.make_node("ReduceL2", ["offsets"], [DISTANCES], axes=[1], keepdims=0),
        ]
        return graph_of(nodes, {"map": self.map, "centres": self.centres}, [len(self.map)], [len(self.centres)])
