"""A site's optional roster: display names, badge ids and expiry dates, as a spreadsheet saves them."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime
from pathlib import Path

from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.names import folded, suggestion
from gaitway.files import write_atomically
from gaitway.site.naming import entries
from gaitway.site.userfiles import Row, read_csv

FILE = "roster.csv"
HEADINGS = {
    "name": ("name", "display_name", "full_name"),
    "badge": ("badge", "badges", "badge_id", "badge_ids", "badge_number", "card", "card_id", "card_number"),
    "expires": ("expires", "expiry", "expiry_date", "expiration", "expiration_date", "valid_until", "end_date"),
}
LIKE_EXPIRY = re.compile(r"ex[a-z]?[pi][a-z]?r|until")
WORDED_DATES = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
HEADER = re.compile(rb"(^|[,;\t|])\W*person\W*([,;\t|]|$)", re.IGNORECASE)
TIME_OF_DAY = re.compile(r"[ T]\d{1,2}:\d\d[\d:.+Z-]*( ?[AP]M)?$", re.IGNORECASE)


@dataclass
class Entry:
    person: str
    name: str = ""
    badges: list[str] = field(default_factory=list)
    expires: date | None = None  # the last day on which they are named


Roster = dict[str, Entry]  # by folded name: a capital letter must not let someone outstay their expiry


def roster_files(site: Path) -> list[Path]:
    return sorted(path for path in entries(site) if path.name.casefold() == FILE)


def read_roster(*sites: Path) -> Roster:
    """Someone with several rows has all their badges, and the earliest expiry."""
    roster: Roster = {}
    holders: dict[str, Entry] = {}
    for path in (path for site in sites for path in roster_files(site)):
        rows = list(read_csv(path, "person"))
        order = day_order(cell(row, "expires") for row in rows)
        for row in rows:
            try:
                add_row(row, order, roster, holders)
            except ValueError as error:
                raise BadInput(path, f"line {row.line}: {error}") from error
    return roster


def add_row(row: Row, order: str | None, roster: Roster, holders: dict[str, Entry]) -> None:
    if not any(heading in row.cells for heading in HEADINGS["expires"]):
        for heading in filter(LIKE_EXPIRY.search, row.cells):
            raise ValueError(f"if the column `{heading}` holds expiry dates, head it `expires`")
    if not (person := row.cells["person"]):
        raise ValueError("`person` is empty; give the name that they enrolled under")
    entry = roster.setdefault(folded(person), Entry(person))
    entry.name = entry.name or cell(row, "name")
    if typed := cell(row, "expires"):
        entry.expires = min(read_date(typed, order), entry.expires or date.max)
    if re.fullmatch(r"\d[.,]\d+E\+\d+", typed := cell(row, "badge"), re.IGNORECASE):
        raise ValueError(f"the spreadsheet has rounded a badge id to {typed}; format that column as text")
    if re.fullmatch(r"#[A-Z/0]+[!?]|#N/A|NaN", typed):
        raise ValueError(f"the badge id is the spreadsheet's error {typed}")
    for badge in filter(None, map(badge_id, re.split(r"[;|\n]", typed))):
        if holders.setdefault(badge, entry) is not entry:
            raise ValueError(f"badge {badge} also belongs to {holders[badge].person}")
        entry.badges = sorted({*entry.badges, badge})


def cell(row: Row, column: str) -> str:
    return next(filter(None, (row.cells.get(heading) for heading in HEADINGS[column])), "")


def badge_id(typed: str) -> str:
    """Spreadsheets drop leading zeros, and some add `.0` or thousands separators."""
    text = folded(unicodedata.normalize("NFKC", typed))
    if re.fullmatch(r"[0-9]{1,3}([,. '’][0-9]{3})+", text):
        text = re.sub(r"\D", "", text)
    return (text.removesuffix(".0").lstrip("0") or "0") if re.fullmatch(r"[0-9]+(\.0)?", text) else text


def numbers_in(typed: str) -> list[str]:
    found = re.fullmatch(r"([0-9]{1,4})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{1,4})", TIME_OF_DAY.sub("", typed))
    return list(found.groups()) if found else []


def day_order(column: Iterable[str]) -> str | None:
    """Whether the day or the month comes first, if the column's own dates show it."""
    dates = [numbers for numbers in map(numbers_in, column) if numbers and len(numbers[0]) <= 2]
    shown = [order for n, order in enumerate(("day", "month")) if any(int(each[n]) > 12 for each in dates)]
    return shown[0] if len(shown) == 1 else None


def read_date(typed: str, order: str | None) -> date:
    advice = "write it year first, such as 2031-04-30"
    if not (numbers := numbers_in(typed)):
        for form in WORDED_DATES:
            try:
                return datetime.strptime(" ".join(re.split(r"[ ,./-]+", TIME_OF_DAY.sub("", typed))), form).date()
            except ValueError:
                continue
        raise ValueError(f"`{typed}` is not a date; {advice}")
    first, second, third = map(int, numbers)
    if len(numbers[0]) == 4:
        year, month, day = first, second, third
    elif len(numbers[2]) == 4 and (order or first == second or "." in typed[:3]):  # with points, the day is first
        year, month, day = (third, first, second) if order == "month" else (third, second, first)
    else:
        raise ValueError(f"`{typed}` could be more than one date; {advice}")
    try:
        return date(year, month, day)
    except ValueError:
        raise ValueError(f"`{typed}` is not a date; {advice}") from None


def doubts(roster: Roster, people: Collection[str]) -> list[str]:
    """A roster may list people who are not enrolled, but a misspelt row would let someone outstay their expiry."""
    unlisted = [person for person in people if folded(person) not in roster]
    known = set(map(folded, people))
    hints = {
        each.person: suggestion(key, unlisted) for key, each in roster.items() if each.expires and key not in known
    }
    return [
        f"the roster has an expiry date for {who!r}, who is not enrolled{hint}" for who, hint in hints.items() if hint
    ]


def remove_rows(site: Path, is_theirs: Callable[[str], bool]) -> None:
    """Every other byte of the file stays as it was."""
    for path in roster_files(site):
        rows = list(read_csv(path, "person"))
        theirs = [row for row in rows if is_theirs(row.cells["person"])]
        if not theirs:
            continue
        lines = path.read_bytes().splitlines(keepends=True)
        ends = [0, *(row.line for row in rows)]
        for row in reversed(theirs):
            del lines[first_line(lines, row, ends[ends.index(row.line) - 1]) : row.line]
        write_atomically(path.resolve(), b"".join(lines))
        records.hand_over(path.resolve())


def first_line(lines: list[bytes], row: Row, previous_end: int) -> int:
    """Counted from 0. A quoted cell may span lines, so a row begins at the first filled line after the one before."""
    above = previous_end or next(n for n, line in enumerate(lines, 1) if HEADER.search(line))
    return next(n for n in range(above, row.line) if lines[n].strip(b" \t\r\n,;|"))
