"""What a badge teaches: how the unit did on that walk, and perhaps a walk to learn from."""

import math
from copy import copy
from datetime import datetime

from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.gate import Gate
from gaitway.field.keeping import Keeper, fits
from gaitway.field.status import BadgeHealth
from gaitway.field.tally import Tallies, Tally, tallies_path
from gaitway.pipeline.decision import get_top_candidate
from gaitway.pipeline.visit import Visit


def fit_of(visit: Visit, person: str) -> bool | None:
    """Whether the walk fits this person. None if it is no use for training, whoever it is."""
    model = visit.model
    if model is None or visit.scored_approach.mixed_at > -math.inf:
        return None
    if visit.person not in (None, person):
        return False
    return fits(model, visit.match, person) if visit.match else None


def lighten(visit: Visit, gate: Gate) -> None:
    """While a visit waits for its badge, its pictures stay only if the badge could have them kept."""
    best = get_top_candidate(visit.match, visit.model.people).person if visit.model and visit.match else None
    visit.lighten(bool(best and not visit.others and gate.keeps_walks(best)))


class Learner:
    def __init__(self, unit: str, shadow: bool, keeper: Keeper) -> None:
        self.shadow, self.keeper = shadow, keeper
        self._path = tallies_path(keeper.store.folder, unit)
        self._health: tuple[Tally, BadgeHealth] | None = None
        try:
            self._tallies = records.load(self._path, Tallies) or Tallies(unit=unit)
        except (BadInput, OSError):  # counts are not worth a door
            self._tallies = Tallies(unit=unit)

    def tally(self, model: str | None) -> Tally:
        return self._tallies.current(model, self.shadow)

    def health(self, model: str | None) -> BadgeHealth:
        """Asked for several times a second, and intervals take a while."""
        tally = self.tally(model)
        if self._health is None or self._health[0] != tally:
            self._health = copy(tally), tally.health()
        return self._health[1]

    def save(self) -> None:
        records.save(self._path, self._tallies)

    def learn(self, visit: Visit, holder: str, gate: Gate, now: datetime, trusted: bool = True) -> None:
        if visit.model is None:
            return
        tally = self.tally(visit.model.id)
        if holder not in visit.model.people:
            tally.outsiders += 1
            tally.outsiders_named += visit.person is not None
            return
        if gate.barred(holder) and visit.person in (None, holder):  # giving no name was right
            return
        tally.named += visit.person == holder
        tally.missed += visit.person is None
        tally.misnamed += visit.person not in (None, holder)
        if trusted and not gate.barred(holder) and gate.keeps_walks(holder):
            fit = fit_of(visit, holder)
            tally.discarded += fit is False
            tally.kept += bool(fit and visit.sightings) and self.keeper.keep(holder, visit.sightings, now)
