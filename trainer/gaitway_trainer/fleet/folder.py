"""A fleet's folder: its keys, and how the trainer reaches its broker."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct, field
from paho.mqtt.client import Client

from gaitway.daemon.client import Login
from gaitway.daemon.config import Config, Mqtt, Settings
from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.envelope import FLEET_NAME, Key, new_key, read_key
from gaitway.files import write_atomically
from gaitway.site.userfiles import read_toml

TRAINER_KEY, UNIT_KEY, SETTINGS = "trainer.key", "unit.key", "fleet.toml"
TEMPLATE = """\
# How `gaitway-trainer push` reaches the broker. [mqtt] takes the same keys as a unit's.

[mqtt]
host = "127.0.0.1"
# username = "trainer"
# password_file = "mqtt-password"
# ca_file = "ca.pem"
"""


class FleetSettings(Struct, frozen=True):
    mqtt: Mqtt = field(default_factory=Mqtt)


@dataclass(frozen=True)
class Fleet:
    key: Key
    login: Login

    @classmethod
    def load(cls, folder: Path) -> "Fleet":
        key, file = read_key(folder / TRAINER_KEY, trainer=True), folder / SETTINGS
        mqtt = read_toml(file, FleetSettings).mqtt
        # The trainer logs in as a unit would, but has no site or camera.
        return cls(key, Login(Config(file, Settings(unit="trainer", site=".", camera={"driver": ""}, mqtt=mqtt))))

    def client(self) -> Client:
        return self.login.client(secrets.token_hex(4))


def create(folder: Path, name: str) -> None:
    """An existing key is never replaced: every unit would refuse what the new one signed."""
    if not re.match(FLEET_NAME, name):
        raise BadInput("--name", "a fleet's name has up to 64 plain letters, digits, hyphens and underscores")
    if (folder / TRAINER_KEY).exists():
        raise BadInput(folder / TRAINER_KEY, "this fleet has its keys already; for new ones, use another folder")
    key = new_key(name)
    records.save(folder / UNIT_KEY, key.for_units())
    if not (folder / SETTINGS).exists():
        write_atomically(folder / SETTINGS, TEMPLATE.encode())
    records.save(folder / TRAINER_KEY, key)
