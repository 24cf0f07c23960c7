"""The configuration while it is being made. What its file already says, comments included, is kept."""

import os
import socket
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gaitway.daemon.config import Config, Settings
from gaitway.errors import BadInput
from gaitway.files import write_atomically
from gaitway.site.userfiles import convert, fold, read_text

TEMPLATE = """\
unit = ""
site = ""  # paths are relative to this file
model = "model.zip"
shadow = true  # no names are published until this is false

[camera]

[mqtt]
host = "127.0.0.1"
"""


class Draft:
    def __init__(self, file: Path, unit: str | None, driver: str | None, settings: Sequence[str]) -> None:
        self.file = file
        if not (file.exists() or driver):
            raise BadInput(file, "there is no such file; copy one from firmware_configs/, or give --driver")
        if not os.access(file.absolute().parent, os.W_OK):
            raise BadInput(file, "its folder is missing, or cannot be written to")
        try:
            self._document = tomlkit.parse(read_text(file) if file.exists() else TEMPLATE)
        except TOMLKitError as error:
            raise BadInput(file, f"this is not valid TOML: {error}") from error
        if not file.exists():
            alone = file.stem == "unit"  # the service's file; others may share a folder
            name, site = (socket.gethostname(), "site") if alone else (file.stem, f"{file.stem}-site")
            self._document.update(unit=name, site=site)
        if unit:
            put(self._document, "unit", unit)
        put(self._document, "shadow", True)
        self._camera: Any = self._document.setdefault(spelt(self._document, "camera"), tomlkit.table())
        if not isinstance(self._camera, dict):
            raise BadInput(file, "`camera` must be a table, headed [camera]")
        if driver and self._camera.get(spelt(self._camera, "driver")) != driver:
            self._camera.clear()
            self._camera["driver"] = driver
        for setting in settings:
            key, equals, value = setting.partition("=")
            if not equals:
                raise BadInput("--set", "it takes KEY=VALUE, such as --set fps=30")
            put(self._camera, key.strip(), literal(value.strip()))
        self._camera.pop(spelt(self._camera, "delays_ms"), None)  # they are measured again
        self.config = Config(file.absolute(), convert(self._document.unwrap(), Settings, file))

    def save(self, delays_ms: Sequence[float] | None) -> None:
        if delays_ms is not None:
            self._camera["delays_ms"] = list(delays_ms)
        before = self.file.stat() if self.file.exists() else None
        write_atomically(self.file.resolve(), tomlkit.dumps(self._document).encode())
        # The service must still be able to read it. A new one may hold a camera's password.
        self.file.chmod(before.st_mode if before else 0o640)
        if os.geteuid() == 0:
            owner = before or self.config.folder.stat()
            os.chown(self.file, owner.st_uid, owner.st_gid)


def spelt(table: Any, key: str) -> str:
    """As the file spells it."""
    return next((str(typed) for typed in table if fold(typed) == fold(key)), key)


def put(table: Any, key: str, value: object) -> None:
    table[spelt(table, key)] = value


def literal(text: str) -> object:
    """A TOML value, or else the text itself, since a shell takes the quotes off."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
