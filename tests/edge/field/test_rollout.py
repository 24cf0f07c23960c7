import itertools
import os
import random
import signal
import sys

import msgspec
import pytest

from gaitway.daemon.rehearsal import Rehearsal
from gaitway.errors import BadInput
from gaitway.field import records
from gaitway.field.envelope import Parcel, new_key, read_key, seal, unseal
from gaitway.field.erasure import Erasure, read_erasures
from gaitway.field.gate import Gate
from gaitway.field.purging import remove_half_written
from gaitway.field.rollout import Installer
from gaitway.field.status import Refused
from gaitway.model import Model
from tests.fixtures.field import open_to_others, remade

KEY = new_key("building")


@pytest.fixture(scope="module")
def rehearsal():
    return Rehearsal("corridor")


@pytest.fixture
def installer(tmp_path, model_data, rehearsal):
    (tmp_path / "model.zip").write_bytes(model_data)
    return Installer(
        KEY.for_units(), "corridor", tmp_path / "state", tmp_path / "model.zip", lambda m: rehearsal.try_model(m, "")
    )


def offer(installer, data, erasures=(), key=KEY):
    """Why it was refused, if it was."""
    before = installer.path.read_bytes() if installer.path.exists() else None
    try:
        installer.install(seal(Parcel(data, list(erasures)), key), before and Model(before))
    except Refused as refusal:
        assert (installer.path.read_bytes() if installer.path.exists() else None) == before
        return refusal.why
    assert installer.path.read_bytes() == data
    return None


def test_an_envelope_hides_its_contents_and_survives_no_change():
    parcel = Parcel(b"the templates of ada", [])
    envelope = seal(parcel, KEY)
    assert unseal(envelope, KEY.for_units()) == parcel
    assert b"templates" not in envelope
    assert envelope != seal(parcel, KEY)
    rng = random.Random(0)
    for n in range(len(envelope)):
        flipped = envelope[:n] + bytes([envelope[n] ^ 1 << rng.randrange(8)]) + envelope[n + 1 :]
        for damaged in (flipped, envelope[:n], envelope + bytes(n + 1)):
            with pytest.raises(Refused):
                unseal(damaged, KEY)


def test_each_side_refuses_the_key_of_the_other(tmp_path):
    records.save(tmp_path / "trainer.key", KEY)
    records.save(tmp_path / "unit.key", KEY.for_units())
    for name, trainer in (("trainer.key", False), ("unit.key", True), ("absent.key", True)):
        with pytest.raises(BadInput, match=name):
            read_key(tmp_path / name, trainer=trainer)


def test_forged_damaged_and_older_models_are_refused(installer, model_data):
    newer = remade(model_data, 10)
    from_a_stolen_unit = msgspec.structs.replace(KEY, signing=new_key("building").signing)
    assert offer(installer, newer, key=from_a_stolen_unit) == "not_authentic"
    assert offer(installer, newer[:-200]) == "damaged"
    assert offer(installer, remade(newer, graphs={})) == "damaged"  # it loads, and fails its trial
    assert offer(installer, remade(newer, format=99)) == "newer_format"
    assert offer(installer, remade(newer, kind="room")) == "wrong_kind"
    assert offer(installer, remade(model_data, -10)) == "older"
    assert offer(installer, newer) is None
    assert not open_to_others(installer.path)
    installer.path.unlink()
    assert offer(installer, model_data) == "older"  # replayed
    assert offer(installer, newer) is None


def test_an_erasure_holds_even_when_its_model_is_refused(installer, model_data, tmp_path):
    assert offer(installer, b"no model", [Erasure.of("ben", 4)]) == "damaged"
    assert Gate(tmp_path, installer.state, Model(model_data)).barred("ben")
    assert offer(installer, remade(model_data, 10)) == "holds_erased"


def die_at_line(count):
    lines = itertools.count()

    def trace(frame, event, _):
        if event == "line" and next(lines) == count:
            os.kill(os.getpid(), signal.SIGKILL)
        return trace if frame.f_code.co_name in ("write_atomically", "install", "make_private") else None

    sys.settrace(trace)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_cut_at_any_line_of_the_swap_leaves_a_whole_model_and_the_next_start_finishes_it(tmp_path, model_data):
    erasure, old = Erasure.of("eve", 4), Model(model_data)
    new = remade(model_data, 10, {"erasures": (erasure,)})
    envelope, outcomes = seal(Parcel(new, [erasure]), KEY), set()
    for line in itertools.count():
        (folder := tmp_path / str(line)).mkdir()
        (folder / "model.zip").write_bytes(model_data)
        installer = Installer(KEY, "corridor", folder / "state", folder / "model.zip", lambda _: None)
        if not (child := os.fork()):
            try:
                die_at_line(line)
                installer.install(envelope, old)
            finally:
                os._exit(0)
        if not os.WIFSIGNALED(os.waitpid(child, 0)[1]):
            break
        left = installer.path.read_bytes()
        assert left == model_data or (left == new and read_erasures(installer.state) == [erasure])
        outcomes.add((left == new, any(folder.glob(".model.zip*"))))
        remove_half_written(installer.path)
        installer.install(envelope, old)
        assert installer.path.read_bytes() == new
        assert sorted(path.name for path in folder.iterdir()) == ["model.zip", "state"]
    assert outcomes == {(False, False), (False, True), (True, False)}  # before, during and after the write
