"""Names that one unit must not give. Each block is a file, so it holds from the moment that it is written."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from gaitway.field import records
from gaitway.field.names import folded
from gaitway.files import sync_folder

FOLDER = "blocked"


class Block(records.Record, kw_only=True):
    since: datetime


def marker(state: Path, person: str) -> Path:
    return state / FOLDER / f"{hashlib.sha256(folded(person).encode(errors='surrogateescape')).hexdigest()}.json"


def block(state: Path, person: str) -> None:
    """The file's name alone is the block, so it holds even where a full disk refuses the contents."""
    path = marker(state, person)
    records.make_private(path.parent)
    path.touch(0o600)
    records.hand_over(path)
    sync_folder(path.parent)
    with suppress(OSError):
        records.save(path, Block(since=datetime.now(UTC)))


def lift(state: Path, person: str) -> None:
    records.remove(marker(state, person))


def is_blocked(state: Path, person: str) -> bool:
    """Raises `OSError` if it cannot tell."""
    try:
        marker(state, person).lstat()
    except FileNotFoundError:
        return False
    return True
