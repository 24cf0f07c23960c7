from datetime import UTC, datetime

import pytest

from gaitway.field.tally import Tallies, Tally
from gaitway_trainer.report.readiness import doors_of, judge
from gaitway_trainer.training.rates import OperatingPoint, Rate

GOOD = OperatingPoint(0.0, Rate(95, 100), Rate(0, 100), Rate(0, 100))


def tally(shadow=True, **counts):
    return Tally("model", shadow, datetime.now(UTC), **counts)


@pytest.mark.parametrize(
    ("enrolment", "tallies", "state"),
    [
        (GOOD, [], "open"),
        (GOOD, [tally(named=20)], "open"),
        (GOOD, [tally(named=2, missed=18)], "fail"),
        (GOOD, [tally(named=90, missed=10)], "pass"),
        (GOOD, [tally(named=90, missed=8, misnamed=2)], "fail"),
        (GOOD, [tally(named=100, outsiders=20, outsiders_named=1)], "fail"),
        (GOOD, [tally(named=10, missed=90), tally(named=100)], "pass"),  # retrained since
        (GOOD, [tally(named=100), tally(shadow=False, named=10, missed=90)], "pass"),  # the named stopped badging
        (GOOD, [tally(named=100), tally(shadow=False, named=90, misnamed=10)], "fail"),
        (GOOD._replace(strangers=Rate(3, 100)), [tally(named=100)], "fail"),
        (GOOD._replace(strangers=Rate(0, 0)), [tally(named=100)], "open"),
        (GOOD._replace(named=Rate(50, 100)), [], "fail"),
    ],
)
def test_only_walks_at_the_door_show_a_site_to_be_ready(enrolment, tallies, state):
    assert judge(enrolment, 0.01, doors_of([Tallies(unit="door-1", tallies=tallies)])).state == state
