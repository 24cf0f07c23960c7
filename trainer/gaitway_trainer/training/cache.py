"""Each walk's features, kept in the walk's own folder, so that deleting a walk or a person deletes them too."""

import ast
import hashlib
import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

import gaitway
import gaitway_trainer
from gaitway.files import write_atomically
from gaitway.frames import Array
from gaitway.site.zone import ZONE

PREFIX = ".features-"
SOURCES = {package.__name__: Path(package.__path__[0]) for package in (gaitway, gaitway_trainer)}


@dataclass(frozen=True, eq=False)
class Features:
    looks: list[Array] = field(default_factory=list)
    problem: str = ""  # why there are no looks
    changes: Array | None = None  # see `Example`


def load(folder: Path, method: str, key: str) -> Features | None:
    """None unless a whole entry was stored under this key. The key covers this file, and so the entry's format."""
    try:
        with (folder / f"{PREFIX}{method}.npz").open("rb") as file, np.load(file) as entry:
            if entry["key"] != key:
                return None
            looks = [entry[name] for name in entry if name.startswith("look.")]
            return Features(looks, str(entry["problem"]), entry.get("changes"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def store(folder: Path, method: str, key: str, features: Features) -> None:
    arrays = {f"look.{n}": look for n, look in enumerate(features.looks)}
    if features.changes is not None:
        arrays["changes"] = features.changes
    packed = io.BytesIO()
    np.savez(packed, allow_pickle=False, key=key, problem=features.problem, **arrays)
    with suppress(OSError):  # a read-only site still trains
        write_atomically(folder / f"{PREFIX}{method}.npz", packed.getvalue())


def files_digest(*folders: Path) -> str:
    """Of names, sizes and times: reading every frame would cost much of what the cache saves."""
    return digest(*(sorted(listing(folder)) for folder in folders))


def scene_digest(site: Path) -> str:
    zone = [path.read_bytes() for path in site.glob(ZONE)]
    return digest(files_digest(site / "calibration", site / "background"), zone)


def listing(folder: Path) -> Iterator[tuple[str, int, int]]:
    for root, _, names in os.walk(folder, followlinks=True):
        within = os.path.relpath(root, folder)
        for name in names:
            if not name.startswith("."):
                with suppress(OSError):  # a dangling link is for the reader to report
                    status = os.stat(f"{root}/{name}")  # noqa: PTH116  (a Path costs more than the call)
                    yield f"{within}/{name}", status.st_size, status.st_mtime_ns


@cache
def code_digest(*modules: str) -> str:
    """Of these modules' source, and all of the project's that they import."""
    sources: dict[str, bytes] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) in sources or not (source := source_of(module)):
            continue
        sources[module] = source
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                waiting += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module:
                within = [f"{node.module}.{alias.name}" for alias in node.names]
                waiting += [name if source_of(name) else node.module for name in within]
    return digest(sorted(sources.items()))


def source_of(module: str) -> bytes:
    package, *parts = module.split(".")
    if package not in SOURCES:
        return b""
    stem = SOURCES[package].joinpath(*parts)
    return b"".join(path.read_bytes() for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file())


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
