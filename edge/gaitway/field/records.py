"""Small versioned JSON files, for their owner's eyes only."""

import os
import shutil
from pathlib import Path

import msgspec

from gaitway.errors import BadInput
from gaitway.files import sync_folder, write_atomically

FORMAT = 1


class Record(msgspec.Struct, kw_only=True):
    format: int = FORMAT


def decode[R: Record](data: bytes, kind: type[R], source: object) -> R:
    try:
        version = msgspec.json.decode(data, type=Record).format
        if version > FORMAT:
            raise BadInput(source, f"this has format {version}, from a newer gaitway; upgrade this one")
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise BadInput(source, f"this record is damaged ({error})") from error


def load[R: Record](path: Path, kind: type[R]) -> R | None:
    try:
        return decode(path.read_bytes(), kind, path)
    except FileNotFoundError:
        return None


def save(path: Path, record: Record) -> None:
    make_private(path.parent)
    write_atomically(path, msgspec.json.format(msgspec.json.encode(record)) + b"\n")
    hand_over(path)


def make_private(folder: Path) -> None:
    """Create a folder, and those above it, that only their owner can enter."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        hand_over(folder)
        sync_folder(folder.parent)


def hand_over(path: Path) -> None:
    """What root writes under `sudo` goes to the folder's owner, or the service could neither read nor erase it."""
    if os.geteuid() == 0:
        owner = path.parent.stat()
        for each in (path, *path.rglob("*")):
            os.chown(each, owner.st_uid, owner.st_gid, follow_symlinks=False)


def remove(path: Path) -> None:
    """A file or a whole folder, for good. Of a link, only the link."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
    sync_folder(path.parent)
