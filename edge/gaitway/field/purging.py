"""What a unit removes when it learns of an erasure."""

import glob
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from gaitway.field import keeping, records
from gaitway.field.erasure import Erasure, erased_at, purge, write_erasures
from gaitway.field.names import enrolled, folded
from gaitway.field.roster import remove_rows

FILE = "purged.json"


class Purged(records.Record, kw_only=True):
    erasures: tuple[
        str, ...
    ] = ()  # whose roster rows and queued visits are gone: any later ones are of a new enrolment


def purge_unit(
    site: Path,
    state: Path,
    erasures: Sequence[Erasure],
    people: Iterable[str],
    drop_visits: Callable[[Callable[[str], bool]], None],
) -> None:
    """`people` are names that the unit has known, which the roster may spell with other capitals."""
    write_erasures(state, erasures)
    done = records.load(state / FILE, Purged) or Purged()
    new = [erasure for erasure in erasures if erasure.id not in done.erasures]
    is_erased = cache(lambda person: erased_at(new, person) is not None)
    spellings = {folded(person) for person in (*people, *dict(enrolled(site))) if is_erased(person)}
    try:
        for folder in (state / keeping.FOLDER, site):
            purge(folder, erasures)
    finally:  # a read-only site must not leave the queue as it was
        if new:
            drop_visits(is_erased)
    if new:
        remove_rows(site, lambda person: folded(person) in spellings or is_erased(person))
        records.save(state / FILE, Purged(erasures=(*done.erasures, *(erasure.id for erasure in new))))


def remove_half_written(path: Path) -> None:
    """A swap that was cut short leaves a draft of a model, with its templates."""
    path = path.resolve()
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
        records.remove(draft)
