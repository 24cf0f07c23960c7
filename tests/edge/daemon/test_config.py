import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.errors import BadInput
from gaitway.events import IDENTITY
from tests.fixtures.unit import GAITWAY, toml

SMALLEST = {"unit": "door-1", "site": "site", "camera": {"driver": "replay"}}


def load(folder, **changes):
    (folder / "unit.toml").write_text(toml(SMALLEST | changes))
    return Config.load(folder / "unit.toml")


@pytest.mark.parametrize(
    ("mqtt", "secure", "port"),
    [
        ({}, False, 1883),
        ({"host": "::1"}, False, 1883),
        ({"host": "LocalHost", "ca_file": "ca.pem"}, True, 8883),
        ({"host": "broker.example"}, True, 8883),
        ({"host": "127.0.0.1.example", "port": 1884}, True, 1884),
        ({"host": "broker.example", "tls": False}, False, 1883),
    ],
)
def test_another_machine_needs_tls_unless_that_is_turned_off_by_name(tmp_path, mqtt, secure, port):
    found = load(tmp_path, mqtt=mqtt).settings.mqtt
    assert (found.secure, found.address[1]) == (secure, port)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"shadwo": True}, "did you mean `shadow`"),
        ({"mqtt": {"hots": "x"}}, "did you mean `(mqtt.)?host`"),
        ({"mqtt": {"host": "broker.example", "port": 1883}}, "tls = false"),
        ({"mqtt": {"host": "mqtt://broker"}}, "only a name"),
        ({"mqtt": {"port": 70000}}, "mqtt.port"),
        ({"mqtt": {"password_file": "gone"}}, "gone: the broker's password"),
        ({"mqtt": {"ca_file": "unit.toml"}}, "PEM"),
        ({"shadow": "false"}, "shadow"),
        ({"unit": "a/b"}, "`unit` must"),
        ({"site": None}, "site"),
        ({"camera": {}}, "needs a `driver`"),
        ({"camera": {"driver": "replya"}}, "unit.toml.*replay"),
        ({"camera": {"driver": "replay", "recording": []}}, "unit.toml.*did you mean `recordings`"),
        ({"camera": {"driver": "replay", "recordings": ["gone"]}}, "gone: there is no such recording"),
    ],
)
def test_a_mistake_is_named(tmp_path, corridor_site, mistake, message):
    with pytest.raises(BadInput, match=message):
        config = load(tmp_path, **mistake)
        Login(config)
        config.camera(corridor_site.stage.rig)


def test_a_file_from_notepad_is_the_same(tmp_path):
    clean = load(tmp_path, shadow=True)
    clean.file.write_bytes(b"\xef\xbb\xbf" + clean.file.read_bytes().replace(b"\n", b"\r\n").replace(b"dri", b"Dri"))
    assert Config.load(clean.file) == clean


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(st.text("a/+#$ \n\0é\u0301\u2028", max_size=4))
def test_a_units_name_is_one_level_of_a_topic_or_is_refused(tmp_path_factory, name):
    try:
        topic = IDENTITY.of(load(tmp_path_factory.getbasetemp(), unit=name).unit)
    except BadInput:
        return
    assert topic.isprintable()
    assert [level for level in topic.split("/") if level and not set(level) & set("+#")] == topic.split("/", 2)


def test_two_units_in_one_folder_keep_their_state_apart_unless_systemd_says_where(tmp_path, monkeypatch):
    config = load(tmp_path)
    assert config.state != Config(tmp_path / "other.toml", config.settings).state
    assert Config(Path("/etc/gaitway/unit.toml"), config.settings).state == Path("/var/lib/gaitway")
    monkeypatch.setenv("STATE_DIRECTORY", "/given")
    assert config.state == Path("/given")


def test_run_refuses_a_bad_file_with_one_message(tmp_path):
    done = subprocess.run([GAITWAY, "run", load(tmp_path).file], capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)
    assert "calibration" in done.stderr
