"""`gaitway identify`, and the model file that it reads."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

from gaitway.api import Recogniser, VisitRecord
from gaitway.errors import BadInput
from gaitway.model import FORMAT, MANIFEST, Model
from gaitway.simulator import Corridor, write_film, write_site
from tests.fixtures.field import run


def identify(*arguments):
    command = [Path(sys.executable).with_name("gaitway"), "identify", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()], done.stderr.splitlines()


def test_one_bad_recording_does_not_stop_the_others(corridor_site, corridor_model, tmp_path):
    broken = shutil.copytree(corridor_site.probe("ada"), tmp_path / "broken")
    (broken / "000003.png").write_bytes(b"not a picture")
    recordings = [f"{corridor_site.probe('ben')}/", broken, *[corridor_site.probe("stranger")] * 24]
    status, events, errors = identify(corridor_site.folder, *recordings, "--model", corridor_model, "--explain")
    visits = [event for event in events if event["event"] == "visit"]
    assert status == 2 and len(errors) == 1 and "000003.png" in errors[0]
    assert [visit["person"] for visit in visits] == ["ben"] + [None] * 24
    assert visits[0]["recording"] == recordings[0] and visits[0]["time"].endswith("Z")
    assert visits[0]["ranking"][0]["person"] == "ben" and 1.4 < visits[0]["height_m"] < 2.1


def test_candidates_are_shown_only_when_asked_for(room_site, room_model):
    status, events, errors = identify(room_site.folder, room_site.probe("cleo"), "--model", room_model)
    assert (status, errors) == (0, [])
    assert [event["event"] for event in events] == ["presence", "identity", "visit", "presence"]
    assert events[2]["person"] == "cleo" and "ranking" not in events[2]


def test_a_model_for_the_other_kind_is_refused(room_site, corridor_model):
    status, events, (error,) = identify(room_site.folder, room_site.probe("ada"), "--model", corridor_model)
    assert (status, events) == (2, []) and "for a corridor" in error and str(corridor_model) in error


def rewritten(path, drop=None, **changes):
    packed = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(packed, "w") as new:
        for name in set(old.namelist()) - {drop}:
            new.writestr(name, json.dumps(json.loads(old.read(name)) | changes) if name == MANIFEST else old.read(name))
    return packed.getvalue()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": FORMAT + 1}, "newer"),
        ({"method": "palmistry"}, "palmistry"),
        ({"threshold": "low"}, "threshold"),
        ({"people": ["ada"]}, "does not work"),
        ({"settings": {}}, "does not work"),
        ({"drop": "shape.onnx"}, "does not work"),
    ],
)
def test_a_model_that_cannot_work_is_refused_when_it_is_opened(corridor_model, change, cause):
    with pytest.raises(BadInput, match=f"model.zip.*{cause}"):
        Model(rewritten(corridor_model, **change), "model.zip")


@pytest.mark.parametrize("seed", range(30))
def test_a_damaged_model_is_refused_or_unchanged(corridor_model, seed):
    rng, data = np.random.default_rng(seed), bytearray(corridor_model.read_bytes())
    whole = Model(bytes(data)).manifest
    at = int(rng.choice([rng.integers(len(data)), rng.integers(40), len(data) - 1 - rng.integers(200)]))
    data[at:] = b"" if seed % 3 == 0 else bytes([data[at] ^ 0xFF]) + data[at + 1 :]
    try:
        assert Model(bytes(data)).manifest == whole  # the byte was in a date or the like
    except BadInput as error:
        assert "model" in error.cause


def test_recording_is_read_with_its_own_calibration_and_background(corridor_site, corridor_model, tmp_path):
    stage = Corridor(width=200, height=150, mount_m=2.4)
    write_film(write_site(tmp_path, stage, {}), stage, stage.walker(1, 100))
    events = Recogniser(corridor_site.folder, corridor_model, explain=True).play(tmp_path)
    assert [event.ranking[0].person for event in events if isinstance(event, VisitRecord)] == ["ada"]


@pytest.mark.parametrize("program", ["gaitway", "gaitway-trainer"])
def test_version_option_prints_the_version(program):
    assert run(program, "--version").stdout == f"gaitway {version('gaitway')}\n"
