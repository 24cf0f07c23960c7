"""From the experts' distances to one log likelihood ratio for each person: this person, against anyone.

One expert knows shape and one knows motion. Each gives its opinion under several guesses at what hides the body (a
load or a long coat), and the shape expert under two at what they wear: the enrolled clothes, or others.
"""

from collections.abc import Mapping

import numpy as np

from gaitway.frames import Array
from gaitway.methods.base import Graph, Match, Settings
from gaitway.methods.metric.layout import SEEN

WORST_FIT = 2.0  # squared distance for each dimension, under the guess that suits the walk best
CLEAR_LEAD = 5  # the evidence is never more than this many times the lead over the next person


def match(graphs: Mapping[str, Graph], settings: Settings, features: Array) -> Match:
    (shape_distances,), (motion_distances,) = graphs["shape"](features), graphs["motion"](features)
    shape, motion = likelihoods(shape_distances, settings["shape"]), likelihoods(motion_distances, settings["motion"])
    weights = settings["weights"]
    # What they carry is judged from how anyone would look carrying it, so it cannot favour a person.
    load = shape[-1, :, -1:] + motion[0, :, -1:]
    load -= np.logaddexp.reduce(load)
    (as_enrolled, shape), (motion,) = (logs[..., :-1] - logs[..., -1:] for logs in (shape, motion))
    other = weights["shape"] * shape + weights["motion"] * motion
    same = weights["shape_as_enrolled"] * as_enrolled + weights["motion_as_enrolled"] * motion + weights["for_clothes"]
    # Anyone can wear the same clothes, so they add only so much.
    ratios = np.logaddexp(other, np.minimum(same, other + weights["most_from_clothes"]))
    ratios[1:] *= weights["loaded"]
    scores = np.logaddexp.reduce(ratios + load)

    runner_up = float(np.sort(scores)[-2]) if len(scores) > 1 else -np.inf
    # A walk that fits several people well fits none of them, and a glimpse says less than a whole walk.
    best = float(scores.max())
    evidence = min(best - weights["rival"] * max(runner_up, 0.0), CLEAR_LEAD * (best - runner_up))
    # A ratio can favour someone even for a walk that is unlike anything that training saw.
    if shape_distances[:, 0, scores.argmax()].min() > WORST_FIT * settings["shape"]["dimensions"]:
        evidence = min(evidence, 0.0)
    seen = min(float(features[0, SEEN]) / settings["usual_sight_m"], 1.0)
    return Match(scores, min(evidence, evidence * seen**2))


def likelihoods(squared: Array, expert: Settings) -> Array:
    """[outfits, loads, people + 1] under Student's t, whose heavy tail forgives an odd walk. The last is anyone's."""
    tail = expert["tail"]
    logs = -(tail + expert["dimensions"]) / 2 * np.log1p(np.maximum(squared.astype(float), 0) / tail)
    logs = logs.reshape(*np.shape(expert["person_log_density"]), -1)
    logs[..., :-1] += np.array(expert["person_log_density"])[..., None]
    logs[..., -1] += expert["anyone_log_density"]
    return np.asarray(logs)
