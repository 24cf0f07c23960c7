import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gaitway.errors import BadInput, GaitwayError
from gaitway.model import Model
from gaitway.simulator import Corridor, write_film, write_site
from gaitway.site import Site
from gaitway.site.calibration import write_calibration
from gaitway_trainer.fitting import energy
from gaitway_trainer.training import cache, extraction, fit_model, train
from gaitway_trainer.training.cluster import workers_at
from gaitway_trainer.training.enrolment import read_enrolment
from gaitway_trainer.training.export import sole_writer
from gaitway_trainer.training.threshold import NEVER
from gaitway_trainer.training.trials import attempt

TRAINER = Path(sys.executable).with_name("gaitway-trainer")


@pytest.fixture
def site(corridor_site, tmp_path):
    """A copy, with its cache filled."""
    corridor_site.model("fgde")
    return corridor_site.copy(tmp_path / "site")


@pytest.fixture
def out(tmp_path):
    (path := tmp_path / "model.zip").write_bytes(b"the old model")
    return path


@pytest.fixture
def reads(monkeypatch):
    """The walks that were not found in the cache."""
    read, walks = extraction.read_walk, []
    monkeypatch.setattr(extraction, "read_walk", lambda walk, *rest: walks.append(walk.folder) or read(walk, *rest))
    return walks


def names_given(model, site, stage, people):
    vision, names = Site(site).vision(), []
    for n, person in enumerate(people):
        frames = stage.film(stage.walker(person, 100 + n))
        looks = extraction.features_in(frames, vision.afresh(), "corridor", ["fgde"])["fgde"].looks
        best = max(map(model.match, looks), key=lambda match: match.evidence)
        names.append(model.people[best.scores.argmax()] if best.evidence >= model.manifest.threshold else None)
    return names


@pytest.mark.parametrize("people", [1, 2, 4])
def test_a_few_people_are_named_and_strangers_are_not(corridor_site, site, out, people):
    enrolled = dict(list(corridor_site.people.items())[:people])
    for person in corridor_site.people.keys() - enrolled:
        shutil.rmtree(site / "enrol" / person)
    train([site], out, "fgde")
    walkers = [*enrolled] * (8 // people)
    names = names_given(Model.load(out), site, corridor_site.stage, [*map(enrolled.get, walkers), *range(9, 15)])
    assert all(name in (walker, None) for name, walker in zip(names, walkers + [None] * 6, strict=True))
    assert sum(name is not None for name in names) >= 0.6 * len(walkers)


def test_the_command_reports_what_it_could_not_use_and_the_error_to_expect(corridor_site, site, out):
    stage, ada = corridor_site.stage, site / "enrol/ada"
    write_film(ada / "5-company", stage, stage.walker(1, 5), stage.walker(9, start=1.5))
    write_film(ada / "6-away", stage, stage.actor("away", 1))
    write_film(site / "enrol/eve/1", stage, stage.actor("stand", 5))
    shutil.copytree(site / "background", ada / "7-empty")
    first = min(ada.glob("[0-9]*"))
    shutil.copytree(first, ada / "8-copy")
    min(shutil.copytree(first, ada / "9-damaged").glob("*.png")).write_bytes(b"no image")
    done = subprocess.run([TRAINER, "train", site, "--out", out, "--method", "fgde"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for expected in (
        "5-company: someone else is in view",
        "6-away: the person walks away",
        "7-empty: nobody is in view",
        f"8-copy: it is a copy of {first}",
        "9-damaged: 000000.png",
        "eve/1: the person is not walking",
        "eve is not in the model",
    ):
        assert expected in done.stderr
    manifest = Model.load(out).manifest
    assert manifest.people == sorted(corridor_site.people)
    assert manifest.measured["named"]["trials"] == 16 and f"{manifest.measured['named']['hits']} of 16" in done.stdout
    assert out.stat().st_mode & 0o077 == 0


def test_only_what_changed_is_read_again(site, reads, monkeypatch):
    def read():
        reads.clear()
        return read_enrolment([site], ["fgde"])["fgde"]

    shutil.rmtree(site / "enrol/cleo")
    shutil.rmtree(site / "enrol/dev")
    first, second, *_ = before = read().used
    assert not reads
    max(first.folder.glob("*.png")).unlink()
    (entry := second.folder / ".features-fgde.npz").write_bytes(entry.read_bytes()[:999])
    after = read().used
    assert sorted(reads) == [first.folder, second.folder] and entry.stat().st_mode & 0o077 == 0
    np.testing.assert_array_equal(after[second].looks, before[second].looks)
    shutil.rmtree(site / "enrol/ben")
    for change in (
        lambda: os.utime(min((site / "background").glob("*.png"))),
        lambda: write_calibration(site / "calibration", replace(Site(site).rig.cameras[0], fps=16)),
        lambda: monkeypatch.setattr(extraction, "code_behind", lambda method: "other code"),
    ):
        change()
        read()
        assert len(reads) == 4


def test_the_key_covers_the_code_that_makes_features(monkeypatch):
    monkeypatch.setattr(cache, "code_digest", cache.code_digest.__wrapped__)
    source_of, digest = cache.source_of, extraction.code_behind("fgde")
    for module, matters in {
        "gaitway.vision.corridor.enhance": True,
        "gaitway.methods.energy.cycle": True,
        "gaitway.cli": False,
    }.items():
        monkeypatch.setattr(cache, "source_of", lambda name, module=module: source_of(name) + b"\n" * (name == module))
        assert (extraction.code_behind("fgde") != digest) == matters


def test_a_site_that_cannot_be_written_still_trains(site, out, monkeypatch):
    def refuse(path, data):  # permissions would not stop root
        raise PermissionError(path)

    (entry := min(site.rglob(".features-fgde.npz"))).unlink()
    monkeypatch.setattr(cache, "write_atomically", refuse)
    assert len(train([site], out, "fgde").manifest.people) == 4 and not entry.exists()


def test_sites_merge_by_person_and_a_walk_may_keep_its_own_calibration(site, tmp_path):
    door = tmp_path / "door"
    write_site(door, Corridor(width=200, height=150, mount_m=2.5), {"ada": 1, "eve": 5}, walks=1)
    moved = shutil.move(min((door / "enrol/eve").iterdir()), site / "enrol/eve/1")
    for part in ("calibration", "background"):
        shutil.copytree(door / part, moved / part)
    enrolment = read_enrolment([site, door, site / "../site"], ["fgde"])["fgde"]
    people = [example.person for example in enrolment.examples]
    assert (people.count("ada"), people.count("eve"), enrolment.skipped) == (5, 1, [])
    fit = energy.fit(enrolment.examples[:16], "corridor")
    assert attempt(fit, ["ada", "ben", "cleo", "dev"], enrolment.examples[-1]).right


def test_mistakes_get_one_message_and_leave_the_old_model(site, room_site, out):
    def refusal(*sites, method="fgde", to=out, **options):
        with pytest.raises(BadInput) as raised:
            train(sites or [site], to, method, **options)
        assert out.read_bytes() == b"the old model"
        return str(raised.value)

    assert "no such method" in refusal(method="gait")
    assert "such as 0.01 for 1%" in refusal(stranger_rate=1) + refusal(stranger_rate=float("nan"))
    assert "this is a folder" in refusal(to=site)
    assert "cannot be written" in refusal(to=out / "model.zip")
    assert "train them apart" in refusal(site, room_site.folder)
    assert "`fgde` does not work" in refusal(room_site.folder)
    with sole_writer(out):
        assert "another trainer" in refusal()
    shutil.copytree(walk := min((site / "enrol/ada").iterdir()), site / "enrol/ben/9")
    assert f"ben/9: this is the same walk as {walk}" in refusal()
    shutil.rmtree(site / "background")
    assert "background" in refusal()
    shutil.rmtree(site / "enrol")
    assert "nobody is enrolled" in refusal()
    assert sorted(path.name for path in out.parent.iterdir()) == ["model.zip", "site"]


def test_a_graph_that_disagrees_with_its_fit_is_not_written(site, out, monkeypatch):
    graph = energy.distance_graph
    monkeypatch.setattr(energy, "distance_graph", lambda templates: graph(templates * np.float32(1.05)))
    with pytest.raises(GaitwayError, match="onnxruntime disagrees"):
        train([site], out, "fgde")
    assert out.read_bytes() == b"the old model"


def test_an_interrupt_leaves_the_old_model_and_no_traceback(site, out):
    command = [TRAINER, "train", site, "--out", out, "--method", "gei"]
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731  (a background job ignores it)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=default) as trainer:
        while not any(site.glob("enrol/ada/*/.features-gei.npz")):
            with pytest.raises(subprocess.TimeoutExpired):
                trainer.wait(0.02)
        trainer.send_signal(signal.SIGINT)
        assert "Traceback" not in trainer.communicate()[1]
    assert trainer.returncode and out.read_bytes() == b"the old model"
    assert sorted(path.name for path in out.parent.iterdir()) == ["model.zip", "site"]


def test_one_person_under_two_names_is_pointed_out(corridor_site, site, out):
    for n in range(5, 9):
        write_film(site / f"enrol/twin/{n}", corridor_site.stage, corridor_site.stage.walker(1, n))
    (warning,) = [each for each in train([site], out, "fgde").warnings if "looks like" in each]
    assert "ada" in warning and "twin" in warning


def test_one_walk_each_names_nobody_and_says_so(site):
    examples = read_enrolment([site], ["fgde"])["fgde"].examples[::4]
    trained = fit_model(examples, "corridor", "fgde", site=site)
    assert trained.manifest.threshold == NEVER and "names nobody" in trained.warnings[0]


def test_a_model_of_nobody_matches_nobody():
    assert Model(fit_model([], "corridor", "fgde").data).match(np.ones((8, 1280), np.float32)) is None


def test_a_dask_cluster_gives_the_same_features(site):
    from distributed import LocalCluster

    walks = Site(site).walks()[:3]
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(scheduler_port=0, **options) as cluster, workers_at(cluster.scheduler_address):
        remote = extraction.extract(walks, ["fgde"], cached=False)
        assert cluster.scheduler.n_tasks > 0
    for there, here in zip(remote, extraction.extract(walks, ["fgde"]), strict=True):
        np.testing.assert_allclose(there["fgde"].looks, here["fgde"].looks, atol=1e-5)
