"""Calibrating a room from what the guided steps record."""

import numpy as np
import pytest

from gaitway.commissioning import board
from gaitway.errors import GaitwayError
from gaitway.frames import Frame
from gaitway.simulator import Room
from gaitway.site import Site
from gaitway.site.calibration import position
from tests.edge.commissioning.boards import BOARD, ON_THE_FLOOR, held, with_board

ROOM = Room(width=800, height=600, fps=4.0, distortion=0)
EMPTY = (np.full((600, 800, 3), 128, np.uint8),) * 4
POSES = 32


class Carrier:
    """Holds the board still for a part of each spell. While it moves, each camera has it somewhere else."""

    def __init__(self):
        self.told = []
        self.tell = self.instruct = lambda text, leave=False: self.told.append(text)

    def watch(self, camera, missed, seconds):
        spell = round(board.POSE_S * ROOM.fps)
        for n in range(POSES + 1):
            still = with_board(EMPTY, ROOM.rig, ON_THE_FLOOR if "floor" in self.told[-1] else held(ROOM.rig, n))
            moving = tuple(np.roll(image, 30 * camera, axis=1) for camera, image in enumerate(still))
            for k in range(spell):
                yield Frame((n * spell + k) / ROOM.fps, still if k in (2, 3) else moving if k % 2 else EMPTY)


@pytest.fixture
def calibrate(tmp_path, monkeypatch):
    def run(poses):
        monkeypatch.setattr(board, "WAVE_POSES", poses)
        (tmp_path / "board.toml").write_text(BOARD)
        board.calibrate(None, tmp_path / "site", tmp_path / "board.toml", Carrier())

    return run


def test_the_cameras_are_found_and_the_pictures_deleted(calibrate, tmp_path):
    calibrate(POSES)
    rig = Site(tmp_path / "site").rig
    assert rig.fps == ROOM.fps
    for found, true in zip(rig.cameras, ROOM.rig.cameras, strict=True):
        assert position(found) == pytest.approx(position(true), abs=0.02)
    assert not (tmp_path / "site/commissioning").exists()


def test_without_the_trainer_it_keeps_the_recordings_and_says_what_to_run(calibrate, tmp_path, monkeypatch):
    monkeypatch.setattr(board, "find_spec", lambda name: None)
    with pytest.raises(
        GaitwayError, match=r"gaitway-trainer calibrate site --board site/commissioning/board\.toml .* --fps 4"
    ):
        calibrate(2)
    assert len(list(tmp_path.glob("site/commissioning/*/cam?/*.png"))) == 16
    assert (tmp_path / "site/commissioning/board.toml").read_text() == BOARD
