"""Whether a site is ready, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from gaitway.field.tally import Tallies, Tally
from gaitway_trainer.training.rates import OperatingPoint, Rate

LEAST_NAMED = 0.7  # below this, people reach for their badge anyway
MOST_MISNAMED = 0.01
ENOUGH_WALKS = 100

State = Literal["pass", "fail", "open"]


class Door(NamedTuple):
    unit: str
    tally: Tally
    named: Rate
    missed: Rate
    misnamed: Rate
    outsiders: Rate


class Check(NamedTuple):
    state: State
    text: str


@dataclass(frozen=True)
class Readiness:
    state: State
    checks: list[Check]


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def doors_of(units: Sequence[Tallies]) -> list[Door]:
    """Each unit's tallies that have any walks, the latest first."""
    doors = []
    for unit in units:
        for tally in reversed(unit.tallies):
            counts = tally.named, tally.missed, tally.misnamed
            if sum(counts) + tally.outsiders:
                named, missed, misnamed = (Rate(count, sum(counts)) for count in counts)
                doors.append(
                    Door(unit.unit, tally, named, missed, misnamed, Rate(tally.outsiders_named, tally.outsiders))
                )
    return doors


def judge(chosen: OperatingPoint, stranger_rate: float, doors: Sequence[Door]) -> Readiness:
    """Enrolment walks can show that a site is not ready. Only its doors can show that it is."""
    checks = [
        at_least(chosen.named, LEAST_NAMED, "of enrolled people's walks get the right name"),
        at_most(chosen.misnamed, MOST_MISNAMED, "of enrolled people's walks get a wrong name"),
        at_most(chosen.strangers, stranger_rate, "of strangers' walks get a name"),
    ]
    for latest in {door.unit: door for door in reversed(doors)}.values():
        checks += door_checks(latest, stranger_rate, doors)
    if not doors:
        checks.append(
            Check("open", "No door has reported walks with badges yet, so other days and clothes are untested.")
        )
    states = {check.state for check in checks}
    return Readiness("fail" if "fail" in states else "open" if "open" in states else "pass", checks)


def door_checks(latest: Door, stranger_rate: float, doors: Sequence[Door]) -> list[Check]:
    where = f"at {latest.unit}"
    # Once names open the door, those who are named stop badging, and the named share means little.
    shadow = next((door for door in doors if door.unit == latest.unit and door.tally.shadow), latest)
    checks = [
        at_least(shadow.named, LEAST_NAMED, f"of walks with a badge {where} got the right name", ENOUGH_WALKS),
        at_most(latest.misnamed, MOST_MISNAMED, f"of walks with a badge {where} got a wrong name", ENOUGH_WALKS),
    ]
    if latest.outsiders.trials:
        checks.append(at_most(latest.outsiders, stranger_rate, f"of walks {where} by people not enrolled got a name"))
    return checks


def at_least(rate: Rate, least: float, what: str, enough: int = 1) -> Check:
    return check(rate, what, enough, f"at least {percent(least)}", rate.share >= least, rate.upper < least)


def at_most(rate: Rate, most: float, what: str, enough: int = 1) -> Check:
    doubt = f", and with so few walks the true figure could be {percent(rate.upper)}" if rate.upper > most else ""
    return check(rate, what, enough, f"at most {percent(most)}{doubt}", rate.share <= most, rate.lower > most)


def check(rate: Rate, what: str, enough: int, aim: str, meets: bool, surely_fails: bool) -> Check:
    if not rate.trials:
        return Check("open", f"There are no walks yet to tell what share {what}.")
    text = f"{percent(rate.share)} {what} ({rate.hits} of {rate.trials}); the aim is {aim}."
    if rate.trials < enough and not surely_fails:
        return Check("open", f"{text} Wait for {enough} walks.")
    return Check("pass" if meets else "fail", text)
