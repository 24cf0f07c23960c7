from datetime import UTC, datetime

import pytest

from gaitway.errors import BadInput
from gaitway.field import consent
from gaitway.field.erasure import Erasure
from gaitway.field.purging import purge_unit
from tests.fixtures.field import traces_of


@pytest.fixture
def unit(tmp_path):
    for walk in (
        "site/enrol/ada/1",
        "site/enrol/ben/1",
        "state/kept/enrol/ada/2-badge",
        "state/kept/enrol/ben/2-badge",
    ):
        (tmp_path / walk).mkdir(parents=True)
    consent.record(tmp_path / "site", "ada", "door-1", keep_walks=True)
    (tmp_path / "site/roster.csv").write_text("person,badge\nADA,1\nben,2\n")
    queue = ["ada", "ben"]

    def purge(erasure):
        def drop(is_erased):
            queue[:] = [person for person in queue if not is_erased(person)]

        purge_unit(tmp_path / "site", tmp_path / "state", [erasure], ["ada", "ben"], drop)
        return queue

    return purge


def test_a_unit_removes_the_erased_person_once_and_nobody_else(tmp_path, unit):
    erasure = Erasure.of("ada", 4, datetime.now(UTC))
    assert unit(erasure) == ["ben"]
    assert not traces_of([b"/ada", b"ADA"], tmp_path)
    assert len(list(tmp_path.glob("**/ben/*"))) == 2

    consent.record(tmp_path / "site", "ada", "door-1", keep_walks=False)  # she comes back
    (tmp_path / "site/roster.csv").write_text("person,badge\nada,3\n")
    unit(erasure)
    assert len(traces_of([b"ada"], tmp_path / "site")) >= 3


def test_a_bad_roster_holds_up_only_its_own_row(tmp_path, unit):
    roster, erasure = tmp_path / "site/roster.csv", Erasure.of("ada", 4)
    roster.write_text("who,badge\nada,1\n")
    with pytest.raises(BadInput):
        unit(erasure)
    assert not list(tmp_path.glob("**/ada"))
    roster.write_text("person,badge\nada,1\n")
    assert unit(erasure) == ["ben"]
    assert roster.read_text() == "person,badge\n"
