import os
import unicodedata
from datetime import date, timedelta

import pytest

from gaitway.errors import BadInput
from gaitway.field import blocks, records
from gaitway.field.checking import check_records
from gaitway.field.erasure import Erasure, write_erasures
from gaitway.field.gate import Gate
from gaitway.field.names import checked
from gaitway.field.register import Member
from gaitway.model import Model
from tests.fixtures.field import remade, run, traces_of
from tests.fixtures.unit import RunningUnit

TODAY = date.today()


def barred(gate, **when):
    return [person for person in gate.model.people if gate.barred(person, **when)]


def test_expiry_counts_from_the_roster_here_or_the_one_at_the_trainer(tmp_path, model_data):
    model = Model(remade(model_data, register={"members": {"ada": Member(["7"], TODAY)}}))
    gate = Gate(tmp_path, None, model)
    assert barred(gate) == []
    assert barred(gate, today=TODAY + timedelta(1)) == ["ada"]
    (tmp_path / "Roster.CSV").write_text(f"person,badge,expires\nBEN,0042,{TODAY - timedelta(2)}\nguest,8,\n")
    assert barred(gate) == ["ben"]
    assert barred(gate, today=date(1970, 1, 1)) == ["ben"]
    assert list(map(gate.holder, ["007", "42", "Cleo", "8", "9"])) == ["ada", "ben", "cleo", "guest", "9"]


@pytest.mark.parametrize(("file", "text"), [("roster.csv", "person,expires\nada,soon"), ("erasures/1.json", "{")])
def test_nobody_is_named_while_a_record_cannot_be_read(tmp_path, model_data, file, text):
    gate = Gate(tmp_path, tmp_path, Model(model_data))
    (tmp_path / "erasures").mkdir()
    (tmp_path / file).write_text(text)
    assert barred(gate) == gate.model.people
    with pytest.raises(BadInput, match=file):
        check_records(tmp_path, tmp_path, gate.model)
    (tmp_path / file).unlink()
    assert barred(gate) == []


def test_an_erasure_outlasts_a_rollback_but_not_a_new_enrolment(tmp_path, model_data):
    write_erasures(tmp_path, [erasure := Erasure.of("cleo", 4)])
    assert barred(Gate(tmp_path / "site", tmp_path, Model(model_data))) == ["cleo"]
    assert barred(Gate(tmp_path / "site", tmp_path, Model(remade(model_data, register={"erasures": (erasure,)})))) == []
    assert not traces_of([b"cleo"], tmp_path)


def test_block_holds_at_once_until_it_is_lifted(tmp_path, corridor_site, model_data):
    unit = RunningUnit(tmp_path, site=corridor_site.folder)
    gate = Gate(corridor_site.folder, unit.state, Model(model_data))
    assert barred(gate) == []
    assert run("gaitway", "block", unit.config, "Ada").returncode == 0
    assert barred(gate) == ["ada"]
    mistyped = run("gaitway", "block", unit.config, "cloe")
    assert (mistyped.returncode, "did you mean 'cleo'" in mistyped.stderr) == (2, True)
    assert run("gaitway", "block", unit.config, "ada", "--lift").returncode == 0
    assert barred(gate) == []


def test_what_sudo_writes_belongs_to_the_owner_of_the_state_folder(tmp_path):
    owner = 12345 if os.geteuid() == 0 else os.geteuid()
    os.chown(tmp_path, owner, -1)
    blocks.block(tmp_path, "ada")
    assert [path.stat().st_uid for path in tmp_path.rglob("*")] == [owner, owner]


@pytest.mark.parametrize("name", ["", " ", "..", ".ada", "a/b", "a\\b", "a\nb", "a\0", "é" * 101, "\udcff"])
def test_a_name_cannot_leave_its_folder(name):
    with pytest.raises(BadInput):
        checked(name)


def test_either_unicode_form_is_one_name():
    assert checked(unicodedata.normalize("NFD", " Zoë +#<b> ")) == "Zoë +#<b>"


def test_a_newer_record_is_refused():
    with pytest.raises(BadInput, match="newer gaitway"):
        records.decode(b'{"format": 2}', Erasure, "record")
