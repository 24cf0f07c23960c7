"""TLS, logins and the ACL that `deploy/` ships, against a real Mosquitto."""

import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from gaitway.daemon.client import Login
from gaitway.daemon.config import Config
from gaitway.daemon.discovery import announcement
from gaitway.daemon.link import BrokerFault, Connection, Outgoing
from gaitway.events import TOPICS
from tests.fixtures.broker import Broker, program
from tests.fixtures.network import certify
from tests.fixtures.unit import RunningUnit

DEPLOY = Path(__file__).parents[3] / "deploy"
PASSWORD = "pässword #1"


@pytest.fixture
def folder(tmp_path):
    authority = certify(tmp_path, "ca")
    certify(tmp_path, "other-ca")
    certify(tmp_path, "broker", authority, "127.0.0.1")
    certify(tmp_path, "door-1", authority)
    (tmp_path / "gaitway.acl").write_text((DEPLOY / "mosquitto.acl").read_text())
    (passwords := tmp_path / "gaitway.passwords").touch()
    for user in ("door-1", "door-2", "access-control", "home-assistant"):
        subprocess.run([program("mosquitto_passwd"), "-b", passwords, user, PASSWORD], check=True)
    (tmp_path / "password").write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    return tmp_path


def shipped_broker(folder, certificates=False):
    text = (DEPLOY / "mosquitto.conf").read_text().replace("listener 8883", "")
    text = text.replace("/etc/mosquitto/certs", str(folder)).replace("/etc/mosquitto", str(folder))
    return Broker(folder / "broker", text.replace("\n#r", "\nr").replace("\n#u", "\nu") if certificates else text)


def connect(folder, broker, **mqtt):
    unit = RunningUnit(folder, site="site", mqtt={"port": broker.port, "ca_file": "ca.pem"} | mqtt)
    connection = Connection(Login(Config.load(unit.config)))
    try:
        connection.open()
    except BrokerFault:
        connection.close()
        raise
    return closing(connection)


def taken(connection, topic, payload=b"x"):
    answer = connection.send(Outgoing(topic, payload))
    while not answer.done():
        connection.step(connection.wait())
    return answer.result()


def test_one_unit_cannot_speak_for_another_or_report_a_badge(folder):
    own = [topic for topic in TOPICS if not topic.incoming]
    with shipped_broker(folder) as broker, connect(folder, broker, password_file="password") as unit:
        heard = broker.subscribe(login=("home-assistant", PASSWORD), tls={"ca_certs": folder / "ca.pem"})
        forbidden = [topic.of("door-2") for topic in own] + [announcement("homeassistant", "door-2")[0]]
        forbidden += ["gaitway/door-1/badge", "gaitway/door-2/badge", "gaitway-models/fleet/corridor"]
        allowed = [topic.of("door-1") for topic in own] + [announcement("homeassistant", "door-1")[0]]
        assert [topic for topic in forbidden + allowed if taken(unit, topic)] == allowed
        heard.wait("config")
        assert [message.topic for message in heard.messages] == allowed


def test_a_unit_hears_its_own_badges_and_nothing_of_another(folder):
    with shipped_broker(folder) as broker:
        unit, other, building = (
            broker.subscribe(login=(user, PASSWORD), tls={"ca_certs": folder / "ca.pem"})
            for user in ("door-1", "door-2", "access-control")
        )
        other.publish("gaitway/door-2/identity", "x")
        building.publish("gaitway/door-2/badge", "x")
        building.publish("gaitway/door-1/badge", "x")
        unit.wait("badge")
        assert [message.topic for message in unit.messages] == ["gaitway/door-1/badge"]


def test_the_password_comes_from_systemd(folder, monkeypatch):
    (folder / "credentials").mkdir()
    (folder / "password").rename(folder / "credentials/mqtt-password")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(folder / "credentials"))
    with shipped_broker(folder) as broker, connect(folder, broker, password_file="mqtt-password") as unit:
        assert taken(unit, "gaitway/door-1/health")


def test_a_certificate_is_a_login(folder):
    with shipped_broker(folder, certificates=True) as broker:
        with connect(folder, broker, cert_file="door-1.pem", key_file="door-1-key.pem") as unit:
            assert taken(unit, "gaitway/door-1/health")
            assert not taken(unit, "gaitway/door-2/health")
        with pytest.raises(BrokerFault, match="cert_file"):
            connect(folder, broker)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"ca_file": "other-ca.pem"}, "not trusted"),
        ({"ca_file": None, "tls": True}, "not trusted"),
        ({"host": "localhost"}, "not trusted"),
        ({"ca_file": None}, "`tls`"),
        ({"username": "nobody"}, "refused this unit"),
    ],
)
def test_a_wrong_broker_or_login_is_refused_with_the_cause(folder, mistake, message):
    with shipped_broker(folder) as broker, pytest.raises(BrokerFault, match=message):
        connect(folder, broker, password_file="password", **mistake)


def test_authority_without_key_usage_is_trusted(folder):
    """Mosquitto's manual makes such an authority."""
    certify(folder, "broker", certify(folder, "ca", has_key_usage=False), "127.0.0.1")
    with shipped_broker(folder) as broker, connect(folder, broker, password_file="password") as unit:
        assert taken(unit, "gaitway/door-1/health")
