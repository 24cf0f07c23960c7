"""A view that is refused becomes good enough when the advice is followed."""

import re
from dataclasses import replace

import numpy as np
import pytest

from gaitway.commissioning.scene import still_scene
from gaitway.commissioning.survey import first_walk, survey_corridor, survey_room
from gaitway.pipeline.scheduling import DOOR_M
from gaitway.simulator import Corridor, Room
from gaitway.vision import vision_for


def corridor(stage, *actors):
    background = stage.background()
    vision = vision_for(stage.rig, background)
    walk = first_walk(stage.film(*actors or [stage.walker(1)]), vision, "corridor")
    return survey_corridor(walk, stage.rig.cameras[0], vision.floor, background[0])


def room(stage, **how):
    vision = vision_for(stage.rig, [])
    return survey_room(
        first_walk(stage.film(stage.walker(1, **how), seconds=10), vision, "room"), stage.rig.cameras, vision.zone
    )


def test_a_good_corridor_is_measured_from_its_far_end_to_the_door():
    survey = corridor(Corridor(length_m=5.5))
    assert survey.enough and survey.advice == []
    assert survey.metres == pytest.approx(5.5 - DOOR_M, abs=0.7)  # a walker takes a step to come through the far wall


def test_the_way_to_the_far_end_is_not_counted():
    stage = Corridor(length_m=5.5)
    out = stage.actor("away", 1)
    assert corridor(stage, out, stage.walker(1, start=out.end)).metres == pytest.approx(corridor(stage).metres, abs=0.2)


@pytest.mark.parametrize(("pitch", "way"), [(36, "up"), (0, "down")])
def test_a_camera_that_is_tipped_wrongly_is_told_how_far(pitch, way):
    stage = Corridor(pitch_deg=pitch, length_m=5.8)
    survey = corridor(stage)
    assert not survey.enough
    degrees = int(re.search(rf"Tip the camera {way} by (\d+)°", " ".join(survey.advice))[1])
    assert corridor(replace(stage, pitch_deg=pitch + degrees * (1 if way == "down" else -1))).enough


def test_a_short_corridor_is_told_from_a_short_walk():
    short = corridor(Corridor(length_m=3.6))
    assert not short.enough and "sees only 3.6 m ahead" in short.advice[-1]
    stage = Corridor()
    late = corridor(stage, stage.walker(1, path=np.linspace((3.3, 0), (0, 0), 20)))
    assert not late.enough and "start from farther off" in late.advice[-1]


def test_a_cramped_room_is_told_from_a_short_walk():
    assert room(Room(masks=True)).enough
    cramped = room(Room(masks=True, given=replace(Room().rig, zone=np.array([[1, 1], [-1, 1], [-1, -1], [1, -1.0]]))))
    assert not cramped.enough and "farther out" in cramped.advice[0]
    brief = room(Room(masks=True), path=np.linspace((0, 0), (1.8, 0), 20))
    assert not brief.enough and "walk right across" in brief.advice[0]


@pytest.mark.parametrize("stage", [Corridor(noise_m=0.02, holes=0.05), Room(width=200, height=150)])
def test_the_background_waits_until_the_installer_has_left(stage):
    leaving = stage.walker(1, path=stage.path(1)[20:][:: -1 if stage.rig.kind == "room" else 1])
    frames, fps = still_scene(stage.film(leaving, seconds=leaving.end + 3))
    assert fps == stage.fps and len(frames) >= 10
    (bare,) = replace(stage, **{"noise_m" if stage.rig.kind == "corridor" else "noise": 0}).background(1)
    assert (
        max(
            np.mean(
                np.abs(f.images[0].astype(int) - bare.images[0]) > 0.15 * bare.images[0].max(),
                where=(f.images[0] > 0) & (bare.images[0] > 0),
            )
            for f in frames
        )
        < 0.002
    )
