"""How the unit did on walks that a badge labelled. Counts only: no name and no time of any visit."""

import math
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import numpy as np
from msgspec import Struct, field

from gaitway.field import records
from gaitway.field.status import BadgeHealth, Rate

FOLDER = "tallies"
MOST_TALLIES = 20
TAIL = 0.05


class Tally(Struct):
    """Of one model, in shadow mode or out of it: once doors open by name, mostly the missed still badge."""

    model: str | None
    shadow: bool
    since: datetime
    named: int = 0
    missed: int = 0
    misnamed: int = 0
    outsiders: int = 0
    outsiders_named: int = 0
    unpaired: int = 0
    kept: int = 0
    discarded: int = 0

    def health(self) -> BadgeHealth:
        walks = self.named + self.missed + self.misnamed
        named, missed, misnamed = (rate(count, walks) for count in (self.named, self.missed, self.misnamed))
        outsiders = rate(self.outsiders_named, self.outsiders)
        return BadgeHealth(named, missed, misnamed, outsiders, self.unpaired, self.kept, self.discarded)


class Tallies(records.Record, kw_only=True):
    unit: str
    tallies: list[Tally] = field(default_factory=list)  # the latest last

    def current(self, model: str | None, shadow: bool) -> Tally:
        same = [tally for tally in self.tallies if (tally.model, tally.shadow) == (model, shadow)]
        tally = same[0] if same else Tally(model, shadow, datetime.now(UTC).replace(microsecond=0))
        self.tallies = [*(other for other in self.tallies if other is not tally), tally][-MOST_TALLIES:]
        return tally


def tallies_path(site: Path, unit: str) -> Path:
    return site / FOLDER / f"{quote(unit, safe='')}.json"


def read_tallies(site: Path) -> list[Tallies]:
    return [each for path in sorted((site / FOLDER).glob("[!.]*.json")) if (each := records.load(path, Tallies))]


def rate(count: int, of: int) -> Rate:
    low, high = 1 - upper_bound(of - count, of), upper_bound(count, of)
    return Rate(count, of, math.floor(low * 1e4) / 1e4, math.ceil(high * 1e4) / 1e4)


def upper_bound(count: int, of: int) -> float:
    """The rate at which so few would happen only 5% of the time. The unit has no SciPy, so this bisects."""
    if count >= of:
        return 1.0
    k = np.arange(max(count - 10 * math.isqrt(count) - 10, 0), count + 1)  # the rest of the tail is nothing
    ways = np.array([math.lgamma(of + 1) - math.lgamma(n + 1) - math.lgamma(of - n + 1) for n in k])
    low, high = count / of, 1.0
    for _ in range(30):
        p = (low + high) / 2
        chance = np.exp(ways + k * math.log(p) + (of - k) * math.log1p(-p)).sum()
        low, high = (p, high) if chance > TAIL else (low, p)
    return high
