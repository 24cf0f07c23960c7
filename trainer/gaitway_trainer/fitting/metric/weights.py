"""The fusion weights, which a model keeps as JSON. `gaitway.methods.metric.fusion` applies them."""

from typing import NamedTuple

import numpy as np

from gaitway.rig import Kind


class Weights(NamedTuple):
    shape: float  # in other clothes
    motion: float
    shape_as_enrolled: float  # in the enrolled clothes
    motion_as_enrolled: float
    for_clothes: float  # added to that guess
    most_from_clothes: float  # that it may say beyond the other
    loaded: float = 1.15  # fewer features remain, so they overlap less
    rival: float = 0.1


# Where people enrolled in one outfit, and in several. A hull shows less of the cloth than a depth camera does.
WEIGHTS = {
    "corridor": (Weights(1, 0.85, 3.2, 0.3, 0, 21), Weights(1.15, 0.95, 1.7, 0.3, -11, 18)),
    "room": (Weights(1, 0.9, 4, 0.3, 8, 40), Weights(1.8, 1.3, 2.4, 0.4, -15, 20)),
}


def weights_for(kind: Kind, outfits_shown: float) -> dict[str, float]:
    ends = zip(Weights._fields, *WEIGHTS[kind], strict=True)
    return {name: float(np.interp(outfits_shown, (0, 1), (one, several))) for name, one, several in ends}
