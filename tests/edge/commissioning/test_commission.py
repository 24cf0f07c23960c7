"""The whole command, with simulated cameras that keep no one waiting."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from gaitway import commissioning
from gaitway.cli import application
from gaitway.commissioning.installer import Installer
from gaitway.daemon.config import Config
from gaitway.errors import GaitwayError
from gaitway.simulator import Corridor, Room
from gaitway.site import Site

FIRMWARE = Path(__file__).parents[3] / "firmware_configs"


@pytest.fixture
def commission(monkeypatch, tmp_path):
    """The simulated driver is opened, and a film of the same stage is watched without waiting for it."""

    def run(stage, *arguments):
        frames = iter(stage.film(stage.walker(1, start=3.0), seconds=14))
        monkeypatch.setattr(Installer, "watch", lambda *given: frames)
        monkeypatch.setattr(commissioning, "Rehearsal", lambda kind: None)
        arguments = ["commission", str(tmp_path / "door.toml"), *arguments]
        return CliRunner().invoke(application("gaitway.commands"), arguments, catch_exceptions=False).output

    return run


@pytest.mark.parametrize("stage", [Corridor(), Room()], ids=["corridor", "room"])
def test_a_new_unit_gets_a_site_and_a_configuration_in_shadow(stage, commission, tmp_path):
    said = commission(stage, "--driver", "simulator", "--set", f"kind={stage.rig.kind}", "--set", "gap_s = 2.5")
    config = Config.load(tmp_path / "door.toml")
    assert (config.unit, config.settings.shadow, config.settings.camera["gap_s"]) == ("door", True, 2.5)
    assert "strides" in said
    assert ("Blind zone" in said) == ("Smallest follower" in said) == (stage.rig.kind == "corridor")
    site = Site(config.site)
    assert site.rig.kind == stage.rig.kind
    assert site.vision().see(next(stage.film(stage.actor("stand", 1), seconds=1)))


def test_a_view_that_is_too_short_is_refused_and_nothing_is_written(commission, tmp_path):
    with pytest.raises(GaitwayError, match="too short"):
        commission(Corridor(length_m=3.5), "--driver", "simulator")
    assert list(tmp_path.iterdir()) == []


def test_commissioning_again_keeps_comments_and_what_old_walks_need(commission, corridor_site, tmp_path):
    corridor_site.copy(tmp_path / "site")
    text = (
        '\ufeff# east wing\r\nunit = "east"\r\nsite = "site"\r\nshadow = false\r\n[camera]\r\ndriver = "simulator"\r\n'
    )
    (tmp_path / "door.toml").write_bytes(text.encode())
    commission(replace(corridor_site.stage, mount_m=2.5))
    assert "# east wing" in (tmp_path / "door.toml").read_text()
    assert Config.load(tmp_path / "door.toml").settings.shadow
    site = Site(tmp_path / "site")
    assert site.vision().floor.camera_height == pytest.approx(2.5, abs=0.03)
    assert len(site.walks()) == 16
    assert np.allclose([Site(walk.site).vision().floor.camera_height for walk in site.walks()[::5]], 2.25, atol=0.03)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "give --driver"),
        (["--driver", "kinect"], "no such camera driver"),
        (["--driver", "simulator", "--set", "fps"], "KEY=VALUE"),
        (["--driver", "simulator", "--unit", "a/b"], "unit"),
        (["--driver", "simulator", "--board", "gone.toml"], "no such file"),
    ],
)
def test_mistakes_get_a_message(arguments, message, commission, tmp_path):
    with pytest.raises(GaitwayError, match=message):
        commission(Corridor(), *arguments)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("driver", ["orbbec", "ifm", "genicam", "realsense", "v4l2", "rtsp"])
def test_each_driver_has_a_configuration_that_starts_in_shadow(driver):
    settings = tomllib.loads((FIRMWARE / f"{driver}.toml").read_text())
    assert settings["shadow"] and settings["camera"]["driver"] == driver
