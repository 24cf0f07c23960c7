"""A unit's configuration file."""

import ipaddress
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from gaitway.cameras import driver_named
from gaitway.cameras.base import Opener
from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.field.settings import FieldSettings
from gaitway.page.settings import PageSettings
from gaitway.rig import Rig
from gaitway.site.userfiles import read_toml

INSTALLED, INSTALLED_STATE = Path("/etc/gaitway"), Path("/var/lib/gaitway")
PLAIN_PORT, TLS_PORT = 1883, 8883
LONGEST_UNIT = 64

Port = Annotated[int, Meta(ge=1, le=65535)]
Text = Annotated[str, Meta(min_length=1, max_length=4096, pattern=r"^[^\x00-\x1f]*\Z")]


class Mqtt(Struct, frozen=True, kw_only=True):
    """The broker. Its files are looked for among systemd's credentials, and then beside the configuration."""

    host: Annotated[Text, doc("A name or an address.")] = "127.0.0.1"
    port: Annotated[Port | None, doc("By default 8883 with TLS, and 1883 without.")] = None
    tls: Annotated[bool | None, doc("Verified TLS. By default on, unless the broker is on this machine.")] = None
    ca_file: Annotated[Text | None, doc("Who signed the broker's certificate; by default the system's list.")] = None
    cert_file: Annotated[Text | None, doc("This unit's certificate.")] = None
    key_file: Annotated[Text | None, doc("Its private key, unless `cert_file` holds that too.")] = None
    username: Annotated[Text | None, doc("By default the unit's name, if there is a password.")] = None
    password_file: Annotated[Text | None, doc("Holds the password and nothing else.")] = None
    version: Annotated[Literal["5", "3.1.1"], doc("Under 3.1.1 a broker can expire no name.")] = "5"
    queue: Annotated[int, Meta(ge=1, le=1_000_000), doc("The most visit records kept through an outage.")] = 10_000

    @property
    def local(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host.lower() == "localhost"

    @property
    def secure(self) -> bool:
        return bool(self.ca_file or self.cert_file or not self.local) if self.tls is None else self.tls

    @property
    def address(self) -> tuple[str, int]:
        return self.host, self.port or (TLS_PORT if self.secure else PLAIN_PORT)

    def __post_init__(self) -> None:
        if "/" in self.host or " " in self.host or self.host.count(":") == 1:
            raise ValueError("`host` takes only a name or an address; give the port as `port`")
        if self.tls is None and not self.local and self.port == PLAIN_PORT:
            raise ValueError(
                "a broker on another machine needs TLS, usually on port 8883; "
                "to send names in the clear instead, set `tls = false`"
            )
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("certificates are of no use with `tls = false`")
        if self.key_file and not self.cert_file:
            raise ValueError("`key_file` needs `cert_file`")


class HomeAssistant(Struct, frozen=True):
    """With this table, the unit announces itself to Home Assistant."""

    prefix: Annotated[str, Meta(pattern=r"^[\w-]+(/[\w-]+)*\Z"), doc("The discovery prefix.")] = "homeassistant"


class Metrics(Struct, frozen=True):
    """With this table, the unit serves Prometheus metrics. They hold no names."""

    host: Annotated[Text, doc("The address to listen on.")] = "127.0.0.1"
    port: Port = 9464


class Settings(Struct, frozen=True, kw_only=True):
    """Paths are relative to the configuration file."""

    unit: Annotated[str, doc("The unit's name in topics: up to 64 characters, without `/`, `+` or `#`.")]
    site: Annotated[Text, doc("The folder with `calibration/` and `background/`.")]
    model: Annotated[Text, doc("The model file. The unit follows it when it appears or changes.")] = "model.zip"
    state: Annotated[
        Text | None, doc("Where the unit writes. By default systemd's state directory, or `<this file>-state`.")
    ] = None
    shadow: Annotated[bool, doc("Record visits, and publish no `identity`.")] = False
    camera: Annotated[dict[str, Any], doc("`driver`, and that driver's own keys.")]
    mqtt: Mqtt = Mqtt()
    home_assistant: HomeAssistant | None = None
    metrics: Metrics | None = None
    page: PageSettings | None = None
    field: FieldSettings = FieldSettings()

    def __post_init__(self) -> None:
        name = self.unit
        if (
            not 0 < len(name) <= LONGEST_UNIT
            or set(name) & set("/+#")
            or not name.isprintable()
            or name != name.strip()
        ):
            raise ValueError(f"`unit` must have 1 to {LONGEST_UNIT} characters, without /, +, # or a space at an end")
        for key in [key for key in self.camera if key.lower() in ("driver", "background")]:
            self.camera[key.lower()] = self.camera.pop(key)
        if not isinstance(self.camera.get("driver"), str):
            raise ValueError('[camera] needs a `driver`, such as `driver = "replay"`')


def followed(path: Path) -> Path:
    """The installer links the site and the model to where the service may write, and a write must land there."""
    return path.resolve() if path.parent.resolve() == INSTALLED else path


@dataclass(frozen=True)
class Config:
    file: Path
    settings: Settings

    @classmethod
    def load(cls, file: Path) -> "Config":
        return cls(file.absolute(), read_toml(file, Settings))

    @property
    def folder(self) -> Path:
        return self.file.parent

    @property
    def unit(self) -> str:
        return unicodedata.normalize("NFC", self.settings.unit)

    @property
    def site(self) -> Path:
        return followed(self.folder / self.settings.site)

    @property
    def model(self) -> Path:
        return followed(self.folder / self.settings.model)

    @property
    def state(self) -> Path:
        if self.settings.state:
            return self.folder / self.settings.state
        if given := os.environ.get("STATE_DIRECTORY"):
            return Path(given.split(":")[0])
        # A command typed in a shell must find the same folder as the service.
        return INSTALLED_STATE if self.folder.resolve() == INSTALLED else self.folder / f"{self.file.stem}-state"

    def find_state_directories(self) -> set[Path]:
        """`state`, and that of any unit that was started through a link to this file, or through its target."""
        target = self.file.resolve()
        aliases = {path for file in (self.file, target) for path in file.parent.glob("*") if path.resolve() == target}
        states = (Config(path, self.settings).state for path in aliases)
        return {self.state, *(state for state in states if state.is_dir())}

    def credential(self, name: str) -> Path:
        loaded = Path(os.environ.get("CREDENTIALS_DIRECTORY", self.folder), name)
        return loaded if loaded.exists() else self.folder / name

    def camera(self, rig: Rig | None) -> Opener:
        """Has the driver check its table. It touches no hardware."""
        table = dict(self.settings.camera)
        driver = table.pop("driver").strip().lower()
        if driver == "replay":  # the one driver that reads from the site
            table.setdefault("background", str(self.site / "background"))
        try:
            return driver_named(driver)(table, self.folder, rig)
        except BadInput as error:
            if isinstance(error.source, Path):
                raise
            raise BadInput(self.file, str(error)) from error
