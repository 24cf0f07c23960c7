"""Two real units and a real broker, from enrolling a person to finding no trace of them."""

import json
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import cv2
import pytest

from gaitway.field.envelope import read_key, unseal
from gaitway.model import Model, unpack
from gaitway.site import Site
from gaitway_trainer.training.decoys import FOLDER as DECOYS
from tests.fixtures.broker import wait_until
from tests.fixtures.field import gather, open_to_others, run, traces_of
from tests.fixtures.unit import GAITWAY

PERSON, SEED, FULL_NAME, BADGE = "xanthé q", 4, "Xanthippe Quill", "badge-7f3q"


def trainer(*arguments, answers=""):
    done = run("gaitway-trainer", *arguments, answers=answers)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def enrol(unit, walks):
    command = [GAITWAY, "enrol", unit.config, PERSON, "--walks", str(len(walks))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("y\ny\n")
        process.stdin.close()
        for line in process.stdout:
            if line.startswith("Walk "):
                unit.cue(person=SEED, seed=walks[int(line.split()[1]) - 1])
    assert process.returncode == 0


def test_a_person_is_enrolled_named_learnt_blocked_and_erased(
    tmp_path, broker, make_unit, corridor_site, corridor_model
):
    office, heard = tmp_path / "office", broker.subscribe("gaitway/#")
    fleet, model, sites = office / "fleet", office / "model.zip", [office / "door-1", office / "door-2"]
    trainer("keys", fleet)
    (fleet / "fleet.toml").write_text(f"[mqtt]\nport = {broker.port}\n")
    units = {
        name: make_unit(unit=name, site="site", field={"key": fleet / "unit.key"}) for name in ("door-1", "door-2")
    }
    first, second = units.values()
    for unit, absent in ((first, ("cleo", "dev")), (second, ("ada", "ben", "dev"))):
        shutil.copytree(corridor_site.folder, unit.folder / "site", ignore=shutil.ignore_patterns(".*", *absent))
    shutil.copytree(corridor_site.folder / DECOYS, sites[0] / DECOYS)  # saves simulating them again
    for unit in units.values():
        unit.start()
    for name in units:
        heard.wait(f"{name}/health", lambda health: health["cameras"] == {"depth": "ok"} and health["field"])

    def gather_train_and_push():
        for unit, site in zip(units.values(), sites, strict=True):
            gather(unit.folder / "site", unit.state / "kept", site)
        (sites[0] / "roster.csv").write_text(f"person,name,badge\n{PERSON},{FULL_NAME},{BADGE}\nada,Ada Obi,1\n")
        trainer("train", *sites, "--out", model)
        assert trainer("push", model, fleet).endswith("door-1: in use\ndoor-2: in use\n")
        return model.read_bytes()

    def walk_past(doors, seed):
        """Each door's record of the visit."""
        before = {name: len(heard.values(f"{name}/visit")) for name in doors}
        for name in doors:
            units[name].cue(person=SEED, seed=seed)
        return [heard.wait(f"{name}/visit", count=count + 1) for name, count in before.items()]

    # Enrol at both doors, in service.
    with ThreadPoolExecutor() as pool:
        list(pool.map(enrol, units.values(), [(1, 2), (3, 4)]))
    models = [gather_train_and_push()]

    # Recognise, and learn from a badge.
    for name, visit in zip(units, walk_past(units, 100), strict=True):
        assert (visit["person"], visit["model"]) == (PERSON, Model(models[0]).id)
        heard.publish(f"gaitway/{name}/badge", {"person": BADGE, "time": datetime.now(UTC).isoformat()})
    assert [identity["person"] for identity in heard.values("identity")] == [PERSON, PERSON]
    for name in units:
        health = heard.wait(f"{name}/health", lambda health: health["field"] and health["field"]["badges"]["kept"])
        assert health["field"]["badges"]["named"] == {
            "count": 1,
            "of": 1,
            "low": pytest.approx(0.05, abs=2e-4),
            "high": 1.0,
        }

    # Retrain.
    models.append(gather_train_and_push())
    assert {walk.label for walk in Site(sites[0]).walks() if walk.person == PERSON} == {"normal", "badge"}
    assert len(Model(models[1]).manifest.register["walks"]) > len(Model(models[0]).manifest.register["walks"])
    theirs = [path for path in tmp_path.rglob("*") if PERSON in path.parts and path.is_file()]
    assert not [path for unit in units.values() for path in open_to_others(unit.state / "kept")]
    assert not [path for path in theirs if open_to_others(path)]

    # Block at one door.
    assert run("gaitway", "block", first.config, PERSON).returncode == 0
    assert [visit["reason"] for visit in walk_past(units, 101)] == ["blocked", "matched"]

    # Forget, while one door is off.
    frames = [path for path in theirs if path.suffix == ".png" and path.parent.name != "background"]
    needles = [text.encode() for text in (PERSON, json.dumps(PERSON)[1:-1], FULL_NAME, BADGE)]
    needles += {path.read_bytes() for path in frames if cv2.imread(str(path), cv2.IMREAD_UNCHANGED).any()}
    needles += [path.read_bytes() for path in theirs if path.suffix == ".npz"]
    needles += [max(unpack(data, "model")[1].values(), key=len) for data in models]
    assert all(traces_of(needles, place) for place in (office, first.folder, second.folder))
    second.stop()
    heard.wait("door-2/availability", lambda state: state == "offline")
    trainer("forget", *sites, PERSON, "--model", model, answers="y\n")
    assert "door-1: in use\ndoor-2: offline" in trainer("push", model, fleet)
    second.start()
    for name, unit in units.items():
        heard.wait(f"{name}/health", lambda health: health["model"] == Model.load(model).id)
        wait_until((unit.state / "purged.json").exists)

    # A rollback does not bring the name back.
    second.stop()
    (second.folder / "model.zip").write_bytes(models[1])
    before = len(heard.values("door-2/health"))
    second.start()
    wait_until(lambda: (second.folder / "model.zip").read_bytes() == model.read_bytes())
    wait_until(lambda: any(health["online"] for health in heard.values("door-2/health")[before:]))
    assert [visit["outcome"] for visit in walk_past(units, 102)] == ["unknown", "unknown"]

    late = broker.subscribe("#")
    wait_until(lambda: late.on("corridor") and len(late.on("health")) >= 2)
    (retained := tmp_path / "retained").mkdir()
    for n, message in enumerate(late.messages):
        (retained / str(n)).write_bytes(message.topic.encode() + message.payload)
    parcel = unseal(late.on("corridor")[0].payload, read_key(fleet / "unit.key", trainer=False))
    (retained / "opened.zip").write_bytes(parcel.model)
    for unit in units.values():
        unit.stop()
    broker.stop()  # it writes what it holds to its folder
    assert Model(parcel.model).people == ["ada", "ben", "cleo"]
    assert [erasure.is_of(PERSON) for erasure in parcel.erasures] == [True]
    assert traces_of(needles, tmp_path) == []
