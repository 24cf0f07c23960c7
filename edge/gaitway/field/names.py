"""A person's name, which is also the name of their folder."""

import difflib
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.site import subfolders

LONGEST_BYTES = 200


def normal(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip()


def folded(name: str) -> str:
    """For comparing what people type: without case, and with single spaces."""
    return " ".join(normal(name).casefold().split())


def checked(typed: str) -> str:
    name = normal(typed)
    unprintable = any(unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp") for letter in name)
    if not name or name.startswith(".") or "/" in name or "\\" in name or unprintable:
        raise BadInput(repr(typed), "a name cannot be empty, begin with a dot, or hold a slash or a control character")
    if len(name.encode()) > LONGEST_BYTES:
        raise BadInput(f"{name[:20]}…", f"a name may be at most {LONGEST_BYTES} bytes long")
    return name


def suggestion(name: str, known: Iterable[str]) -> str:
    spellings = {folded(each): each for each in known}
    close = difflib.get_close_matches(folded(name), spellings, n=1)
    return f"; did you mean {spellings[close[0]]!r}?" if close else ""


def enrolled(site: Path) -> list[tuple[str, Path]]:
    """Each person and their folder. Both Unicode forms of a name may have one."""
    return [(normal(folder.name), folder) for folder in subfolders(site / "enrol")]


def folder_of(site: Path, person: str) -> Path:
    return dict(enrolled(site)).get(person, site / "enrol" / person)


def spelt_as_enrolled(site: Path, person: str) -> str:
    """Two folders for one person would split their walks, and erasing would miss one."""
    for other, _ in enrolled(site):
        if other != person and folded(other) == folded(person):
            raise BadInput(person, f"{other!r} is enrolled here; use that spelling, or another name for another person")
    return person
