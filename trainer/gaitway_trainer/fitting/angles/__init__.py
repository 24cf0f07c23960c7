"""Fitting `angles`: the paper's classifier says who, and a distance says whether it is anyone at all."""

from collections.abc import Sequence

import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.methods.angles import CLASSIFIER, CYCLE_SAMPLES, DISTANCES, LEVELS, decide, summary, voters
from gaitway.methods.base import Match
from gaitway.rig import Kind
from gaitway_trainer.fitting.angles.classifier import Classifier, Components
from gaitway_trainer.fitting.angles.gate import Gate
from gaitway_trainer.fitting.base import Example, Fit, Fitter

MOST_PEOPLE = 200  # the SVM has a machine for every pair


def fit(examples: Sequence[Example], kind: Kind) -> Fit:
    people, labels = np.unique([example.person for example in examples], return_inverse=True)
    if len(people) > MOST_PEOPLE:
        raise BadInput("angles", f"this method takes at most {MOST_PEOPLE} people; train `metric` instead")
    walks = [max(example.looks, key=len) for example in examples]
    gate = Gate(walks, labels)
    classifier = Classifier(Components(walks, labels)) if len(people) > 1 else None

    def match(descriptors: Array) -> Match:
        rows = voters(descriptors)
        votes = classifier.predict(rows) if classifier else np.zeros(len(rows), int)
        return decide(votes, gate.distances(summary(descriptors)))

    def export() -> dict[str, bytes]:
        return {DISTANCES: gate.export()} | ({CLASSIFIER: classifier.export()} if classifier else {})

    settings = {"levels": LEVELS, "signature": CYCLE_SAMPLES} | (classifier.settings if classifier else {})
    return Fit(settings, match, export)


# The evidence is minus the logarithm of a distance in about 20 free dimensions, and nearness grows rare as that power.
ANGLES = Fitter(fit, tail=1 / 20)
