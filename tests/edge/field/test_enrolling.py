import json
from contextlib import closing
from dataclasses import replace
from time import monotonic

import pytest

from gaitway.errors import GaitwayError
from gaitway.field.desk import DeskServer, RemoteDesk
from gaitway.field.enrolment import Enrolment
from gaitway.field.walks import WalkStore
from gaitway.methods import DEFAULT
from gaitway.simulator import Person, write_site
from gaitway.site import Site
from tests.fixtures.broker import wait_until
from tests.fixtures.field import open_to_others, run, visits_in
from tests.fixtures.unit import RunningUnit


@pytest.fixture
def site(tmp_path, corridor_site):
    return Site(write_site(tmp_path / "site", corridor_site.stage, {}))


def test_each_walk_is_judged_and_only_good_ones_are_stored(site, corridor_site, corridor_vision):
    stage, enrolment = corridor_site.stage, Enrolment("ada", DEFAULT, WalkStore(site, site.folder))

    def verdicts(*actors, trusted=True, began=None):
        now, said = began or monotonic(), []
        for visit in visits_in((replace(f, time=f.time + now) for f in stage.film(*actors)), corridor_vision):
            enrolment.offer(visit, trusted)
            if verdict := enrolment.next_walk(0):
                said.append(verdict.problem or "good")
            enrolment.keep()
        return said

    assert verdicts(stage.walker(1, 1), began=monotonic() - 60) == []
    assert verdicts(stage.walker(1, 1)) == ["good"]
    assert verdicts(stage.actor("away", 1)) == []
    together = verdicts(stage.walker(1, 2), stage.walker(2, 2, start=1.5))
    assert together
    assert all("someone else was in view" in verdict for verdict in together)
    assert "stood still" in verdicts(stage.actor("stand", 1))[0]
    assert "trolley" in verdicts(stage.actor("trolley", 1))[0]
    assert "cannot be trusted" in verdicts(stage.walker(1, 3), trusted=False)[0]
    assert "height differs" in verdicts(stage.walker(Person.seeded(5, Person.seeded(1).build.stature + 0.12)))[0]
    assert len(site.walks()) == 1


def test_a_running_unit_serves_one_enrolment_until_its_command_has_gone(site, tmp_path):
    state = tmp_path / ("deep" * 30)
    assert RemoteDesk.connect(state, "ada", DEFAULT) is None
    server = DeskServer(state, lambda person, method: Enrolment(person, method, WalkStore(site, site.folder)))
    with closing(server):
        assert not open_to_others(state)
        with closing(RemoteDesk.connect(state, "ada", DEFAULT)) as desk:
            assert desk.next_walk(0) is None
            with pytest.raises(GaitwayError, match="someone else is enrolling"):
                RemoteDesk.connect(state, "ben", DEFAULT)
            assert server.enrolment.person == "ada"
        wait_until(lambda: server.enrolment is None)
    assert RemoteDesk.connect(state, "ada", DEFAULT) is None


def test_enrol_uses_the_camera_itself_when_the_unit_is_stopped(site, tmp_path):
    camera = {"driver": "simulator", "script": [{"person": 1}], "gap_s": 0.5}
    enrol = "gaitway", "enrol", RunningUnit(tmp_path, site="site", camera=camera).config
    for answers in ("n\n", ""):
        assert run(*enrol, "Zoë Ng", answers=answers).returncode == 2
    assert not (site.folder / "enrol").exists()

    done = run(*enrol, "Zoë Ng", "--walks", 1, answers="y\ny\n")
    assert (done.returncode, "Good, and stored" in done.stdout) == (0, True), done.stderr
    assert [walk.person for walk in site.walks()] == ["Zoë Ng"]
    assert json.loads((site.folder / "enrol/Zoë Ng/consent.json").read_text())["keep_walks"] is True
    assert not open_to_others(site.folder / "enrol")
    assert "use that spelling" in run(*enrol, "zoë ng", "--consent").stderr
