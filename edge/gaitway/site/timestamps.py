"""`timestamps.csv`: ours, and those that other recorders write."""

import math
import re
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.userfiles import LARGEST_TABLE, Row, read_text, rows_below

UNITS = {
    1.0: "s|secs?|seconds?",
    1e-3: "ms|msecs?|millis|milliseconds?",
    1e-6: "us|μs|usecs?|micros|microseconds?",
    1e-9: "ns|nsecs?|nanos|nanoseconds?",
}
UNIT = "|".join(UNITS.values())
TIME = re.compile(rf"((frame|capture|host|device|unix)_?)?(t|ts|time|time_?stamp|pts|utc)s?(_?({UNIT}))?|{UNIT}")
FRAME = re.compile(r"(frame|image)(_?(n|no|nr|number|index|idx|id))?|index|n")
NUMBER = re.compile(r"[-+]?([0-9]{1,24}([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?")
RATES = 0.1, 1000.0  # frames a second
MAX_RATE_RATIO = 8  # to the calibration's rate, for times whose unit is not stated


def read_timestamps(path: Path, fps: float) -> Array:
    """Seconds from the first frame. Where the heading gives no unit, it is the one that agrees with `fps`."""
    text = read_text(path, LARGEST_TABLE)
    rows = rows_below(path, text, lambda headings: any(map(TIME.fullmatch, headings)))
    heading, counter, origin, dated = "", None, None, False
    times, lines, frames = list[float](), list[int](), list[float]()
    for row in _bare_rows(path, text) if rows is None else rows:
        if origin is None:
            heading, counter = _columns(path, row)
            origin, dated = _moment(path, row, heading), not NUMBER.fullmatch(row.cells[heading])
        times.append(float(_moment(path, row, heading) - origin))  # exact, even for nanoseconds since 1970
        frames.append(float(_moment(path, row, counter)) if counter else len(frames))
        lines.append(row.line)
    if not times:
        raise BadInput(path, "this file holds no times")
    order = np.argsort(frames, kind="stable")
    ordered = np.array(times)[order]
    for values, fault in (
        (np.array(frames)[order], "this frame is listed twice"),
        (ordered, "this time is not later than the frame before"),
    ):
        if len(stuck := np.flatnonzero(np.diff(values) <= 0)):
            raise BadInput(path, f"line {lines[order[stuck[0] + 1]]}: {fault}")
    step = float(np.median(np.diff(ordered))) if len(times) > 1 else 1 / fps
    return np.asarray((ordered - ordered[0]) * _unit(path, "s" if dated else heading, step, fps))


def _bare_rows(path: Path, text: str) -> list[Row]:
    """Without headings, a line is a time, or a frame number and a time."""
    rows = []
    for line, content in enumerate(text.split("\n"), 1):
        marks = r"[;\s]+" if re.search(r"[0-9][;\s]+[0-9]", content) else r"[;,\s]+"
        cells = [cell for cell in re.split(marks, content.partition("#")[0]) if cell]
        if len(cells) > 2 or not all(map(NUMBER.fullmatch, cells)):
            raise BadInput(path, f"line {line}: no column is headed `time_s`, `time_ms`, `time` or `timestamp`")
        if cells:
            rows.append(Row(line, {"time": cells[-1]} | ({"frame": cells[0]} if cells[1:] else {})))
    return rows


def _columns(path: Path, row: Row) -> tuple[str, str | None]:
    times = ["time_s"] if "time_s" in row.cells else list(filter(TIME.fullmatch, row.cells))
    if len(times) > 1:
        raise BadInput(path, f"both `{times[0]}` and `{times[1]}` could be the time; keep one")
    return times[0], next((key for key, cell in row.cells.items() if FRAME.fullmatch(key) and cell.isdecimal()), None)


def _moment(path: Path, row: Row, heading: str) -> Decimal:
    cell = row.cells.get(heading, "")
    if NUMBER.fullmatch(cell):
        return Decimal(cell.replace(",", "."))
    try:
        moment = datetime.fromisoformat(f"2000-01-01T{cell}" if cell[2:3] == ":" else cell)
        return Decimal(f"{moment.replace(tzinfo=moment.tzinfo or UTC).timestamp():.6f}")
    except ValueError as error:
        raise BadInput(path, f"line {row.line}: {cell[:40]!r} is neither a number nor an ISO 8601 time") from error


def _unit(path: Path, heading: str, step: float, fps: float) -> float:
    stated = [unit for unit, names in UNITS.items() if re.fullmatch(rf"(.*_)?({names})", heading)]
    unit = min(stated or UNITS, key=lambda unit: abs(math.log(step * unit * fps)))
    rate = 1 / (step * unit)
    if not (RATES[0] <= rate <= RATES[1] if stated else 1 / MAX_RATE_RATIO <= rate / fps <= MAX_RATE_RATIO):
        cause = f"frames are {step:g} apart in `{heading}`, which does not fit {fps:g} frames a second"
        raise BadInput(path, f"{cause}; head the column with its true unit: time_s, time_ms, time_us or time_ns")
    return unit
