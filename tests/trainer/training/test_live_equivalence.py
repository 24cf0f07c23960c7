"""Training and a unit extract the same features, and decide alike."""

from dataclasses import replace

import numpy as np
import pytest

from gaitway.model import Model
from gaitway.pipeline.decision import TopCandidate
from gaitway.vision import vision_for
from gaitway_trainer.training.extraction import features_in
from gaitway_trainer.training.rates import share_named
from gaitway_trainer.training.trials import Attempt
from tests.fixtures.field import visits_in


@pytest.mark.parametrize("fps", [15, 30])
@pytest.mark.parametrize("kind", ["corridor", "room"])
@pytest.mark.parametrize("person", [9, 10])  # strangers, so that the unit makes every attempt
def test_training_features_equal_live_features(request, kind, fps, person):
    stage = replace(request.getfixturevalue(f"{kind}_site").stage, fps=fps)
    stage = replace(stage, masks=True) if kind == "room" else stage
    model = Model.load(request.getfixturevalue(f"{kind}_model"))
    vision = vision_for(stage.rig, stage.background() if kind == "corridor" else [])
    frames, live_features, match_features = list(stage.film(stage.walker(person, 100))), [], model.match
    model.match = lambda features: live_features.append(features) or match_features(features)
    visits_in(frames, vision, kind, model)
    training_features = features_in(frames, vision, kind, ["metric"])["metric"].looks
    assert len(training_features) >= 3
    np.testing.assert_array_equal(np.unique(training_features, axis=0), np.unique(live_features, axis=0))


def test_trial_is_misnamed_by_its_first_accepted_attempt_and_not_its_best():
    trials = [Attempt("ada", [TopCandidate("ben", 5), TopCandidate("ada", 9)])]
    assert (share_named(trials, 4).hits, share_named(trials, 4, right=True).hits) == (1, 0)
    assert (share_named(trials, 6).hits, share_named(trials, 6, right=True).hits) == (0, 1)


def test_trolley_at_enrolment_is_reported_as_one(corridor_site, corridor_vision):
    stage = corridor_site.stage
    frames = stage.film(stage.actor("trolley", 1, 100))
    assert "trolley" in features_in(frames, corridor_vision, "corridor", ["metric"])["metric"].problem
