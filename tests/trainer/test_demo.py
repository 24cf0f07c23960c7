import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import pytest

from gaitway.errors import BadInput
from gaitway_trainer.demo import demonstrate

TRAINER = Path(sys.executable).with_name("gaitway-trainer")


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_the_demo_names_the_enrolled_and_not_the_stranger(kind, tmp_path):
    run = subprocess.run([TRAINER, "demo", kind], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "Traceback" not in run.stderr

    _, *scenes = re.split(r"Here comes ([\w ]+)\.", run.stdout)
    answers = {}
    for who, said in zip(scenes[::2], scenes[1::2], strict=True):
        (event,) = map(json.loads, re.findall(rf"gaitway/{kind}-1/(?:identity|unidentified) (.*)", said))
        answers[who] = event.get("person") or event["outcome"]
    assert answers == {"ada": "ada", "ben": "ben", "a stranger": "unknown"}

    (picture,) = tmp_path.iterdir()
    assert picture.name == f"gaitway-demo-{kind}.png"
    lower_half = cv2.imread(str(picture))[385:].astype(int)
    assert (lower_half[..., 1] - lower_half[..., 2] > 50).mean() > 0.01  # the bodies are green


def test_the_demo_refuses_bad_arguments_before_it_starts(tmp_path):
    (tmp_path / "mine").touch()
    with pytest.raises(BadInput, match="holds something already"):
        demonstrate("corridor", None, tmp_path / "a.png", tmp_path)
    with pytest.raises(BadInput, match="folder that exists"):
        demonstrate("corridor", None, tmp_path / "absent" / "a.png", None)
    with pytest.raises(BadInput, match="not for a room"):
        demonstrate("room", "fgde", tmp_path / "a.png", None)
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
