"""The bounded queue of visit records on disk."""

from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from gaitway.daemon.problems import Problems
from gaitway.events import VisitRecord
from gaitway.files import sync_folder, write_atomically

FORMAT = 1


class Spool:
    """A file for each record, `<number>.v<format>`, so that even a full disk lets the queue drain.

    The count of lost records is the name of one file, `<count>.lost`. A record is dropped by giving its file that
    name: one atomic step, which no power cut can part from the count. What the disk refuses waits in memory.
    """

    def __init__(self, folder: Path, bound: int, problems: Problems) -> None:
        self.bound, self._folder, self._problems = bound, folder, problems
        for draft in folder.glob(".*.part"):
            with suppress(OSError):
                draft.unlink()
        self._waiting: OrderedDict[int, bytes | None] = OrderedDict.fromkeys(self._numbers(f"v{FORMAT}"))
        self._next = max(self._waiting, default=0) + 1
        self._unwritten = 0
        self.lost = self._noted = max(self._numbers("lost"), default=0)
        self._tidy_count()
        if any(path.suffix != f".v{FORMAT}" for path in folder.glob("*.v*")):
            problems.report("queue", f"{folder}: some records are from a newer gaitway, and wait for an upgrade")

    def __len__(self) -> int:
        return len(self._waiting)

    def append(self, payload: bytes) -> None:
        self._waiting[self._next] = payload
        self._next, self._unwritten = self._next + 1, self._unwritten + 1
        while len(self._waiting) > self.bound:
            self._lose(next(iter(self._waiting)))
        self.save()

    def save(self) -> None:
        """Writes what is only in memory."""
        if not self._unwritten and self._noted == self.lost and "disk" not in self._problems.now:
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for number in reversed(self._waiting):
                if not self._unwritten:
                    break
                if (payload := self._waiting[number]) is not None:
                    write_atomically(self._path(number), payload)
                    self._waiting[number], self._unwritten = None, self._unwritten - 1
            if self._noted != self.lost:
                write_atomically(self._folder / f"{self.lost}.lost", b"")
                self._noted = self.lost
                self._tidy_count()
            if "disk" in self._problems.now:
                write_atomically(trial := self._folder / "trial", b"0")
                trial.unlink()
            self._problems.report("disk", None)
        except OSError as error:
            self._problems.report("disk", f"{self._folder}: {error.strerror}; visit records wait in memory")

    def oldest(self) -> tuple[int, bytes] | None:
        while self._waiting:
            number = next(iter(self._waiting))
            if record := self._read(number):
                return number, msgspec.json.encode(record)
            self._lose(number)
        return None

    def remove(self, number: int) -> None:
        """After a power cut it may be back, and be sent twice."""
        if number in self._waiting:
            self._unwritten -= self._waiting.pop(number) is not None
            with suppress(OSError):
                self._path(number).unlink()

    def drop(self, is_erased: Callable[[str], bool]) -> None:
        for number in list(self._waiting):
            if (record := self._read(number)) and record.person and is_erased(record.person):
                self.remove(number)
        with suppress(OSError):
            sync_folder(self._folder)

    def _read(self, number: int) -> VisitRecord | None:
        try:
            return msgspec.json.decode(self._waiting[number] or self._path(number).read_bytes(), type=VisitRecord)
        except (OSError, msgspec.DecodeError, UnicodeError):
            return None

    def _lose(self, number: int) -> None:
        self.lost += 1
        with suppress(OSError):
            self._path(number).rename(self._folder / f"{self.lost}.lost")
            self._noted = self.lost
            sync_folder(self._folder)
        self.remove(number)
        self._tidy_count(self.lost - 1)

    def _tidy_count(self, only: int | None = None) -> None:
        with suppress(OSError):
            if self._noted:
                (self._folder / f"{self._noted}.lost").write_bytes(b"")  # it may still hold the record
            for count in self._numbers("lost") if only is None else [only]:
                if count < self._noted:
                    (self._folder / f"{count}.lost").unlink()

    def _numbers(self, suffix: str) -> list[int]:
        return sorted(int(path.stem) for path in self._folder.glob(f"*.{suffix}") if path.stem.isdecimal())

    def _path(self, number: int) -> Path:
        return self._folder / f"{number:012}.v{FORMAT}"
