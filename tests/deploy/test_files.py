"""The unit file and the example configurations."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from gaitway.cameras import DRIVERS
from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from tests.fixtures.broker import program
from tests.fixtures.sdks import needing

ROOT = Path(__file__).parents[2]


def test_the_service_is_hardened():
    command = [program("systemd-analyze"), "security", "--offline=true", ROOT / "deploy/gaitway.service"]
    report = subprocess.run(command, capture_output=True, text=True, check=True)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report.stdout)[1]) <= 3.0
    assert "gaitway.service:" not in report.stderr  # no line was ignored


@pytest.mark.parametrize("name", [needing(name, name) for name in (*DRIVERS, "home-assistant")])
def test_each_example_configuration_loads(name, tmp_path, corridor_site):
    """Drivers check their tables without touching a camera, and a login connects to nothing."""
    for folder in ("0000", "0001"):
        (tmp_path / "site/probe" / folder).mkdir(parents=True)
    (tmp_path / "mqtt-password").write_text("secret")
    config = Config.load(Path(shutil.copy(ROOT / f"firmware_configs/{name}.toml", tmp_path)))
    Login(config)
    assert callable(config.camera(corridor_site.stage.rig if name == "replay" else None))
    assert config.settings.shadow == (name not in ("replay", "simulator"))
