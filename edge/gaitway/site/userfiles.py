"""TOML and CSV as people type them and spreadsheets save them."""

import csv
import io
import re
import tomllib
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec import inspect

from gaitway.errors import BadInput

LARGEST_TEXT = 1 << 20
LARGEST_TABLE = 64 << 20
SEPARATORS = ";\t|,"  # the comma last: in a table of one column it is part of a name or a number
TITLE_LINES = 20


def read_text(path: Path, limit: int = LARGEST_TEXT) -> str:
    if not path.is_file():
        raise BadInput(path, "this file cannot be read: it is missing, or is not a file")
    if path.stat().st_size > limit:
        raise BadInput(path, f"this file is larger than the limit of {limit >> 20} MB")
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise BadInput(path, f"this file cannot be read: {error.strerror}") from error
    except UnicodeError as error:
        raise BadInput(path, "this is not UTF-8 text; save it again as UTF-8") from error
    if "\0" in text:
        raise BadInput(path, "this is not UTF-8 text; save it again as UTF-8")
    return text


def read_toml[T](path: Path, kind: type[T]) -> T:
    """The file as `kind`: a msgspec Struct, or `dict`."""
    try:
        return convert(tomllib.loads(read_text(path)), kind, path)
    except (ValueError, RecursionError) as error:
        raise BadInput(path, f"this is not valid TOML: {error}") from error


def convert[T](table: Any, kind: type[T], source: object) -> T:
    """Keys and fixed words may be in any letter case. An unknown one is refused, with the nearest known one."""
    try:
        return msgspec.convert(_respell(table, inspect.type_info(kind), source, ""), kind)
    except msgspec.ValidationError as error:
        cause = str(error).replace("Object missing", "Missing").replace("`$.", "`")
        raise BadInput(source, cause) from error


def _respell(value: Any, kind: inspect.Type, source: object, where: str) -> Any:
    match kind, value:
        case inspect.Metadata(), _:
            return _respell(value, kind.type, source, where)
        case inspect.UnionType(), _:
            choices = [each for each in kind.types if not isinstance(each, inspect.NoneType)]
            return _respell(value, choices[0], source, where) if len(choices) == 1 else value
        case inspect.StructType(), Mapping():
            fields, table = {field.encode_name: field.type for field in kind.fields}, {}
            for typed, item in value.items():
                complaint = f"there is no key `{where}{typed}`"
                key = typed if typed == kind.tag_field else _known(typed, fields, source, complaint, where)
                if key in table:
                    raise BadInput(source, f"`{where}{key}` is given twice")
                table[key] = _respell(item, fields.get(key, inspect.AnyType()), source, f"{where}{key}.")
            return table
        case inspect.CollectionType(), list():
            return [_respell(item, kind.item_type, source, where) for item in value]
        case inspect.DictType(), dict():
            return {key: _respell(item, kind.value_type, source, f"{where}{key}.") for key, item in value.items()}
        case inspect.LiteralType(), str():
            return _known(value, [str(word) for word in kind.values], source, f"`{where[:-1]}` cannot be `{value}`")
    return value


def _known(typed: str, words: Collection[str], source: object, complaint: str, where: str = "") -> str:
    folded = {fold(word): word for word in words}
    if fold(typed) in folded:
        return folded[fold(typed)]
    near = get_close_matches(fold(typed)[:100], folded, 1)
    advice = f"did you mean `{where}{folded[near[0]]}`?" if near else f"choose from {', '.join(words)}"
    raise BadInput(source, f"{complaint}; {advice}")


def fold(heading: str) -> str:
    """`Time (s)` and `time_s` are one heading."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold()))


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by folded heading; trimmed, in NFC, and "" where the row stops short


def read_csv(path: Path, *required: str) -> Iterator[Row]:
    """The rows below the first line that has all the `required` headings, which are given folded."""
    rows = rows_below(path, read_text(path, LARGEST_TABLE), lambda headings: set(required) <= set(headings))
    if rows is None:
        raise BadInput(path, f"there is no row of headings with {', '.join(f'`{name}`' for name in required)}")
    return rows


def rows_below(path: Path, text: str, is_header: Callable[[list[str]], bool]) -> Iterator[Row] | None:
    """None if `is_header` accepts no line near the top. The header tells which separator the file uses."""
    lines = io.StringIO(text)
    for number in range(1, TITLE_LINES + 1):
        line = lines.readline()[: csv.field_size_limit()]
        splits = {mark: [fold(cell) for cell in next(_reader([line], mark), [])] for mark in SEPARATORS}
        headers = {mark: headings for mark, headings in splits.items() if is_header(headings)}
        if headers:
            mark = max(headers, key=lambda mark: len(headers[mark]))
            return _rows(path, _reader(lines, mark), headers[mark], number)
    return None


def _reader(lines: Any, separator: str) -> Any:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _rows(path: Path, reader: Any, headings: list[str], above: int) -> Iterator[Row]:
    named = [heading for heading in headings if heading]
    if len(set(named)) < len(named):
        raise BadInput(path, f"line {above}: two columns have the same heading")
    blank: Mapping[str, str] = dict.fromkeys(named, "")
    try:
        for raw in reader:
            line, cells = above + reader.line_num, [unicodedata.normalize("NFC", cell).strip() for cell in raw]
            if any(cells[len(headings) :]):
                raise BadInput(path, f"line {line} has more cells than there are headings")
            if any(cells):
                yield Row(line, {**blank, **{key: cell for key, cell in zip(headings, cells, strict=False) if key}})
    except csv.Error as error:
        raise BadInput(path, f"line {above + reader.line_num}: {error}") from error
