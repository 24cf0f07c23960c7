from dataclasses import replace
from itertools import cycle, islice

import numpy as np
import pytest

from gaitway.cameras import replay
from gaitway.daemon.view import View
from gaitway.frames import Frame
from gaitway.simulator import Corridor, Room, Thing
from gaitway.site import Site
from gaitway.site.recording import read_recording
from gaitway.site.writing import write_recording

CORRIDOR, ROOM = Corridor(fps=10), Room(fps=10)
BOTH = pytest.mark.parametrize("stage", [CORRIDOR, ROOM], ids=["corridor", "room"])


class Watcher:
    def __init__(self, rig, empty):
        self.view, self.time, self.period = View(rig, empty), 0.0, 1 / rig.fps

    def show(self, frames, seconds=None, walking=False):
        """Returns whether the view was trusted throughout."""
        trusted = True
        for frame in islice(cycle(frames), round(seconds / self.period)) if seconds else frames:
            self.time += self.period
            if self.view.due(frame := replace(frame, time=self.time)):
                self.view.check(frame, walking)
            trusted &= self.view.trusted
        return trusted

    @property
    def first(self):
        return next(iter(self.view.states.values()))


def watching(stage):
    watcher = Watcher(stage.rig, stage.background(9))
    assert watcher.show(stage.background(3), 1)
    return watcher


def covered(stage):
    return [Frame(0, (frame.images[0] // 100, *frame.images[1:])) for frame in stage.background(3)]


@pytest.mark.parametrize("fps", [5, 10, 15, 20, 30, 40])
def test_a_replayed_empty_scene_is_not_frozen_at_any_rate(fps, tmp_path):
    stage = Corridor(fps=fps)
    write_recording(tmp_path / "site/background", stage.rig, stage.background(3))
    frames = replay.driver({}, tmp_path, stage.rig)()._frames
    assert Watcher(stage.rig, stage.background(9)).show(islice(frames, 5 * fps))


@BOTH
def test_people_do_not_shake_its_trust(stage):
    assert watching(stage).show(stage.film(stage.walker(1), stage.walker(2, start=1.2, load="bags")), walking=True)


@BOTH
@pytest.mark.parametrize(
    ("state", "frames"),
    [
        ("covered", covered),
        ("moved", lambda stage: replace(stage, knocked_deg=1.5 if stage is CORRIDOR else 3).background(3)),
        ("moved", lambda stage: replace(stage, knocked_deg=-8).background(3)),
        ("frozen", lambda stage: stage.background(1)),
        ("mismatched", lambda stage: [Frame(0, tuple(image[::2] for image in stage.background(1)[0].images))]),
    ],
)
def test_a_fault_is_named_for_as_long_as_it_lasts(stage, state, frames):
    watcher, bad = watching(stage), frames(stage)
    watcher.show(bad, 1.8 if state == "frozen" and stage is ROOM else 1, walking=True)
    assert not watcher.view.trusted
    watcher.show(bad, 70, walking=True)
    assert (watcher.first, watcher.view.usable) == (state, False)
    assert watcher.view.problem
    watcher.show(stage.background(3), 1)
    assert (watcher.view.trusted, watcher.view.problem) == (True, None)


@pytest.mark.parametrize("degrees", [-40, -15, 15, 25, 40])
def test_a_depth_camera_that_has_swung_far_is_not_trusted(degrees):
    watcher = watching(CORRIDOR)
    watcher.show(replace(CORRIDOR, knocked_deg=degrees).background(3), 2)
    assert watcher.first in ("moved", "covered")


def test_a_panned_colour_camera_has_moved():
    watcher = watching(ROOM)
    watcher.show([Frame(0, (np.roll(f.images[0], 12, axis=1), *f.images[1:])) for f in ROOM.background(3)], 2)
    assert list(watcher.view.states.values()) == ["moved", "ok", "ok", "ok"]


def test_a_panned_depth_camera_has_moved():
    watcher = watching(CORRIDOR)
    watcher.show([Frame(0, (np.roll(frame.images[0], 8, axis=1),)) for frame in CORRIDOR.background(3)], 2)
    assert watcher.first == "moved"


def test_video_of_a_still_room_may_repeat_between_key_frames_but_not_for_ever():
    watcher = watching(ROOM)
    assert watcher.show(ROOM.background(1), 8)
    watcher.show(ROOM.background(1), 8)
    assert watcher.first == "frozen"


@pytest.mark.parametrize("light", [0.35, 1.3])
def test_changing_light_is_no_fault(light):
    assert watching(ROOM).show(replace(ROOM, light=light).background(3), 5)


@BOTH
def test_furniture_that_comes_or_goes_is_no_fault(stage):
    cupboard = replace(stage, obstacles=(Thing([(2.5, 0.9)], size=(1.2, 0.6, 1.8)),))
    assert watching(stage).show(cupboard.background(3), 70)
    assert watching(cupboard).show(stage.background(3), 70)


def test_a_camera_that_sags_slowly_is_found_out():
    watcher = watching(CORRIDOR)
    for degrees in np.arange(0.25, 6, 0.25):
        watcher.show(replace(CORRIDOR, knocked_deg=degrees).background(3), 65)
    assert watcher.first == "moved"


@pytest.mark.parametrize("recording", ["one_walker", "single_file", "background"])
def test_a_real_depth_camera_is_trusted(shared, recording):
    site = Site(shared / "real/depth_lab")
    watcher = Watcher(site.rig, site.background()[:9])
    assert watcher.show(read_recording(site.folder / recording, site.rig), walking=True)
