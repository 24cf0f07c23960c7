"""What files are called in people's folders."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from gaitway.errors import BadInput

CAMERA = re.compile(r"cam(?:era)?[ _-]?([0-9]{1,4})", re.IGNORECASE)
LITTER = {"__macosx", "@eadir", "$recycle.bin", "system volume information", "lost+found", "thumbs.db", "desktop.ini"}


def names_in(folder: Path) -> list[str]:
    """What is in a folder, but for what operating systems leave there."""
    found = os.listdir(folder) if folder.is_dir() else ()  # noqa: PTH208  (a Path for each of many frames is slow)
    return [name for name in found if not name.startswith(".") and name.casefold() not in LITTER]


def entries(folder: Path) -> list[Path]:
    return [folder / name for name in names_in(folder)]


def subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in entries(folder) if path.is_dir())


def by_camera(paths: Iterable[Path]) -> dict[str, Path]:
    """Those named after a camera, in order, as `cam1`, `cam2`…. A set that counts from 0 moves up by one."""
    numbered: dict[int, Path] = {}
    for path, number in sorted((path, int(named[1])) for path in paths if (named := CAMERA.fullmatch(path.stem))):
        if (other := numbered.setdefault(number, path)) != path:
            raise BadInput(path.parent, f"{other.name} and {path.name} are the same camera; keep one")
    return {f"cam{number + (0 in numbered)}": numbered[number] for number in sorted(numbered)}
