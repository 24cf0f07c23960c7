"""`gaitway block` reaches the state directory that the unit reads."""

import resource
import subprocess

import pytest

from gaitway.field.blocks import is_blocked
from tests.fixtures.field import run
from tests.fixtures.unit import GAITWAY, RunningUnit


@pytest.mark.parametrize(("unit_name", "command_name"), [("unit", "link"), ("link", "unit")])
def test_block_and_lift_follow_a_link_to_the_configuration(tmp_path, corridor_site, unit_name, command_name):
    (tmp_path / "link.toml").symlink_to(RunningUnit(tmp_path, site=corridor_site.folder).config)
    (state := tmp_path / f"{unit_name}-state").mkdir()
    arguments = "gaitway", "block", tmp_path / f"{command_name}.toml", "ada"
    assert (run(*arguments).returncode, is_blocked(state, "ada")) == (0, True)
    assert (run(*arguments, "--lift").returncode, is_blocked(state, "ada")) == (0, False)


def test_block_holds_when_no_data_can_be_written(tmp_path, corridor_site):
    def forbid_file_data():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    unit = RunningUnit(tmp_path, site=corridor_site.folder)
    subprocess.run([GAITWAY, "block", unit.config, "ada"], preexec_fn=forbid_file_data, capture_output=True, check=True)
    assert is_blocked(unit.state, "ada")
