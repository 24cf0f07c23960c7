"""Invented clothes, against geometry and against the simulator's own."""

from dataclasses import replace

import numpy as np
import pytest

from gaitway.methods.metric.layout import HEADER, LAYOUTS, STATURE
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Person, Room
from gaitway.vision import vision_for
from gaitway.vision.body import Body
from gaitway_trainer.fitting.metric.outfits import changes_of_outfit, observer_of
from gaitway_trainer.fitting.metric.padding import Lattice


@pytest.mark.parametrize("thickness", [0.008, 0.02, 0.04])
def test_a_slab_of_voxels_grows_by_the_cloth_on_each_side(thickness):
    points = (np.indices((41, 4, 41)).reshape(3, -1).T * 0.03).astype(np.float32)
    lattice = Lattice.of(Body(points, 0.03, (0, 0), 1.2, True, False, ()))
    frames = [lattice.padded(np.ones(len(points), bool), thickness, dither) for dither in np.arange(0.01, 1, 0.02)]
    across = [np.count_nonzero(np.abs(frame[:, ::2] - 0.6).max(axis=1) < 0.01) * 0.03 for frame in frames]
    assert np.mean(across) == pytest.approx(0.12 + 2 * thickness, abs=0.002)
    assert np.array_equal(lattice.padded(np.zeros(len(points), bool), thickness, 0.9), points)


@pytest.mark.parametrize("stage", [Corridor(), Corridor(width=480, height=360), Room(masks=True)])
def test_an_invented_top_changes_the_features_as_a_worn_one_does(stage):
    kind, person = stage.rig.kind, Person.seeded(3)
    vision = vision_for(stage.rig, stage.background() if kind == "corridor" else [])
    thin, thick = (
        collect_visits(stage.film(stage.walker(person, 1, outfit=outfit)), vision, stage.rig.kind)[0].sightings
        for outfit in (person.outfit, replace(person.outfit, cloth=person.outfit.cloth + 0.018))
    )
    (worn,) = observer_of(thick, kind).features() - observer_of(thin, kind).features()
    soles, top, _, _, hair, _ = changes_of_outfit(thin, kind)
    shape = HEADER + np.flatnonzero(LAYOUTS[kind].term == 0)
    assert np.linalg.norm((top - worn)[shape]) < 0.6 * np.linalg.norm(worn[shape])
    assert (soles[STATURE], top[STATURE], hair[STATURE]) == pytest.approx((0.008, 0, 0.012), abs=1e-4)


def test_a_walk_with_no_features_changes_nothing():
    stage = Corridor()
    sightings = collect_visits(stage.film(stage.walker(3)), vision_for(stage.rig, stage.background()), stage.rig.kind)[
        0
    ].sightings
    changes = changes_of_outfit(sightings[:10], "corridor")
    assert changes.shape == changes_of_outfit(sightings, "corridor").shape and not changes.any()


def test_a_long_walk_is_not_thinned_out_until_its_strides_are_lost(monkeypatch):
    stage = Corridor(fps=30)
    walk = collect_visits(stage.film(stage.walker(3)), vision_for(stage.rig, stage.background()), stage.rig.kind)[
        0
    ].sightings
    usual = changes_of_outfit(walk, "corridor")[1]
    monkeypatch.setattr("gaitway_trainer.fitting.metric.outfits.FRAMES", 4)
    assert np.corrcoef(usual, changes_of_outfit(walk, "corridor")[1])[0, 1] > 0.9
