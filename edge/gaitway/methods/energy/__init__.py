"""The frontal time-of-flight paper's energy images, their fusion, and its two baselines."""

from collections.abc import Mapping

import numpy as np

from gaitway.frames import Array
from gaitway.methods.base import Graph, Match, Method, Settings
from gaitway.methods.energy.cycle import last_cycle, leg_gap
from gaitway.methods.energy.images import sections, upright
from gaitway.vision.body import Body, Sighting

GRAPH = "distances"  # [sections, pixels] to [people, sections]
LEAST_DISTANCE = 1e-4  # keeps the score finite for the very walk that was enrolled
RIVALS, LEAD_WEIGHT = 3, 2
ENOUGH_FOR_RIVALS = 9  # people; among fewer, a stranger too has a clear nearest


class EnergyObserver:
    """Uses the last cycle in which the whole body was in view: the nearest, and so the sharpest."""

    def __init__(self, method: str) -> None:
        self.method = method
        self._times: list[float] = []
        self._gaps: list[float] = []
        self._bodies: list[Body] = []
        self._images: dict[Body, Array] = {}  # of the latest cycle, which the next overlaps

    def add(self, sighting: Sighting) -> None:
        time, body = sighting
        if body.whole:
            self._times.append(time)
            self._gaps.append(leg_gap(body.points, body.height))
            self._bodies.append(body)

    def features(self) -> Array | None:
        if (cycle := last_cycle(self._times, self._gaps)) is None:
            return None
        known = self._images
        self._images = {body: known[body] if body in known else upright(body) for body in self._bodies[cycle]}
        return sections(self.method, np.mean(list(self._images.values()), axis=0))


def fuse(distances: Array, settings: Settings) -> Match:
    """A stranger is far from everyone. One of a common build is nearer, but then about as near to several."""
    scores = -np.log(distances @ np.array(list(settings["weights"].values())) + LEAST_DISTANCE)
    ranked = np.sort(scores)[::-1]
    lead = ranked[0] - ranked[1 : 1 + RIVALS].mean() if len(scores) >= ENOUGH_FOR_RIVALS else 0
    return Match(scores, float(ranked[0] + LEAD_WEIGHT * lead))


def match(graphs: Mapping[str, Graph], settings: Settings, features: Array) -> Match:
    return fuse(graphs[GRAPH](features)[0], settings)


def energy_method(name: str) -> Method:
    return Method(("corridor",), lambda kind: EnergyObserver(name), match)


GEI, GENI, GDE, PGDE, DGDE, PDGDE, FGDE = map(energy_method, ("gei", "geni", "gde", "pgde", "dgde", "pdgde", "fgde"))
