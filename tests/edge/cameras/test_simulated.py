import json
import math

import numpy as np
import pytest

from gaitway.cameras import driver_named, simulated
from gaitway.cameras.base import CameraFault
from gaitway.errors import BadInput
from gaitway.simulator import Corridor, Room

FPS = 10
QUIET = {"fps": FPS, "noise_m": 0, "holes": 0}


class Clock:
    """Stands in for the `time` module, so that a minute of script takes no minute."""

    now = 500.0

    def monotonic(self):
        return self.now

    def time(self):
        return self.now + 1e9

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(simulated, "time", clock := Clock())
    return clock


@pytest.fixture
def opener(tmp_path):
    return lambda rig=None, **table: driver_named("simulator")({"stage": QUIET} | table, tmp_path, rig)


def watch(camera, seconds):
    return [camera.read(1.0) for _ in range(round(seconds * FPS))]


def busy(frames, empty):
    return np.array([(frame.images[0] != empty.images[0]).any() for frame in frames])


def test_frames_come_at_the_cameras_pace(opener, clock):
    frames = watch(opener()(), 2)
    np.testing.assert_allclose([frame.time for frame in frames], 500 + np.arange(20) / FPS)
    assert clock.now == pytest.approx(frames[-1].time)
    assert frames[-1].utc == pytest.approx(clock.time(), abs=1e-4)


def test_a_slow_reader_loses_frames(opener, clock):
    camera = opener()()
    camera.read(1)
    clock.sleep(60)
    assert camera.read(1).time == pytest.approx(clock.now - simulated.BUFFER_S, abs=1 / FPS)


def test_by_default_someone_walks_past_again_and_again(opener):
    frames = watch(opener()(), 30)
    seen = busy(frames, frames[0])
    assert not seen[: 3 * FPS].any()
    assert np.count_nonzero(np.diff(seen.astype(int)) == 1) >= 3


def test_a_script_plays_once_and_a_follower_overlaps_the_leader(opener):
    def seconds_busy(*script):
        frames = watch(opener(script=list(script), gap_s=1)(), 20)
        return busy(frames, frames[0]).sum() / FPS

    alone = seconds_busy({"person": 1, "seed": 1})
    assert 4 < alone < 7
    pair = seconds_busy({"person": 1, "seed": 1}, {"person": 1, "seed": 1, "behind_s": 1.2})
    assert pair == pytest.approx(alone + 1.2, abs=0.11)


def test_a_cue_happens_at_once_and_old_or_unfinished_ones_do_not(opener, tmp_path):
    cue = json.dumps({"person": 2, "action": "stand", "seconds": 1})
    (tmp_path / "cues").write_text(f"{cue}\n{cue[:9]}")
    camera = opener(script=[], cues="cues")()
    before = watch(camera, 1)
    assert (before[0].images[0] == Corridor(**QUIET).background(1)[0].images[0]).all()
    with (tmp_path / "cues").open("a") as file:
        file.write(f"{cue[9:]}\n")
    assert busy(watch(camera, 2), before[-1])[[0, 8, 11, 19]].tolist() == [True, True, False, False]


def test_a_bad_cue_is_a_fault_once(opener, tmp_path):
    camera = opener(script=[], cues="cues")()
    (tmp_path / "cues").write_text('{"persn": 1}\n')
    with pytest.raises(CameraFault, match="persn"):
        camera.read(1)
    assert camera.read(1)


def test_a_stall_gives_no_frames_until_it_is_over(opener):
    camera = opener(script=[{"fault": "stall", "seconds": 2.5}], gap_s=1)()
    watch(camera, 1)
    assert camera.read(1) is None and camera.read(1) is None
    assert camera.read(1).time == pytest.approx(503.5)


def test_a_disconnected_camera_cannot_be_opened_until_it_is_back(opener, clock):
    open_camera = opener(script=[{"fault": "disconnect", "seconds": 3}], gap_s=1)
    with pytest.raises(CameraFault):
        watch(open_camera(), 2)
    with pytest.raises(CameraFault):
        open_camera()
    clock.sleep(3.05)
    assert open_camera().read(1).time >= 504


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_freezing_covering_and_moving(opener, kind):
    faults = [{"fault": fault, "seconds": 1} for fault in ("freeze", "cover", "move")]
    camera = opener(kind=kind, script=faults, gap_s=1, stage={"fps": FPS, "width": 80, "height": 60})()
    images = np.array([frame.images[0] for frame in watch(camera, 7)], float)
    change = np.abs(images - images[0]).reshape(7, FPS, -1).mean(axis=2)[:, 5]
    assert (images[10:20] == images[9]).all() and (images[21] != images[9]).any()
    assert images[35].max() < 5
    assert change[5] > 3 * change[4] and change[6] == pytest.approx(change[4], rel=0.5)


def test_a_room_is_seen_through_the_sites_cameras_and_can_be_dimmed(opener):
    rig = Room(cameras=3, width=64, height=48, fps=FPS).rig
    camera = opener(rig, stage={}, script=[{"fault": "dim", "seconds": math.inf}], gap_s=1)()
    first, *_, last = watch(camera, 2)
    assert camera.intrinsics() == rig.cameras
    assert [image.shape for image in first.images] == [(48, 64, 3)] * 3
    assert np.mean(last.images) / np.mean(first.images) == pytest.approx(simulated.DIMMED, abs=0.01)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"scrpt": []}, "did you mean `script`"),
        ({"script": [{"action": "dance"}]}, "dance"),
        ({"script": [{"person": -1}]}, "person"),
        ({"stage": {"cameras": 4}}, "no `stage.cameras`"),
        ({"stage": {"fps": 0}}, "from 0.1 to 240"),
        ({"stage": {"width": 99.5}}, "stage.width"),
        ({"kind": "room"}, "the site is a corridor"),
    ],
)
def test_bad_settings_are_refused(opener, table, message):
    with pytest.raises(BadInput, match=message):
        opener(Corridor().rig, **table)
