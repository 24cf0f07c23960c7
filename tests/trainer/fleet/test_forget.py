import shutil
import zipfile
from datetime import UTC, datetime

import pytest

from gaitway.errors import BadInput
from gaitway.field import consent
from gaitway.field.erasure import purge, read_erasures
from gaitway.field.walks import WalkStore
from gaitway.model import Model, unpack
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import write_site
from gaitway.site import Site
from gaitway_trainer.fleet.export import export_person
from gaitway_trainer.fleet.forget import forget
from gaitway_trainer.training import train
from tests.fixtures.field import gather, open_to_others, run, traces_of


def test_what_is_left_is_the_model_of_a_site_that_never_had_them(trained, corridor_site, tmp_path_factory):
    site, model = trained
    (site / "roster.csv").write_text("person,name,badge\nCleo,Cleo Marsh,55501\nben,Ben Ito,2\n")
    command = "gaitway-trainer", "forget", site, "cleo", "--model", model
    assert run(*command, answers="n\n").returncode == 2
    assert "cleo" in Model.load(model).people
    assert run(*command, answers="y\n").returncode == 0
    assert not traces_of([b"cleo", b"Cleo"], site.parent)
    assert (site / "roster.csv").read_text() == "person,name,badge\nben,Ben Ito,2\n"
    assert [(erasure.walks, erasure.is_of("cleo")) for erasure in read_erasures(site)] == [(4, True)]

    never = corridor_site.copy(tmp_path_factory.mktemp("never") / "site")
    shutil.rmtree(never / "enrol/cleo")
    train([never], never / "model.zip")
    (ours, our_graphs), (theirs, their_graphs) = (unpack(p.read_bytes(), p) for p in (model, never / "model.zip"))
    assert (ours.settings, ours.threshold, our_graphs) == (theirs.settings, theirs.threshold, their_graphs)


def test_everyone_can_be_erased_down_to_the_last(trained):
    site, model = trained
    for left, person in zip((3, 2, 1, 0), ("ada", "ben", "cleo", "dev"), strict=True):
        assert forget([site], person, model).people == left
    assert unpack(model.read_bytes(), model)[1] == {}
    assert Model.load(model).people == []
    forget([site], "dev", model)  # as after a cut
    assert len(read_erasures(site)) == 4


def test_a_mistake_erases_nothing(trained, corridor_site, tmp_path):
    site, model = trained
    with pytest.raises(BadInput, match="did you mean 'cleo'"):
        forget([site], "Cleo", model)
    (write_site(tmp_path / "other", corridor_site.stage, {}) / "enrol").mkdir()
    (site / "enrol/ben").rename(tmp_path / "other/enrol/ben")
    with pytest.raises(BadInput, match="would also lose ben"):
        forget([site], "cleo", model)
    assert len(Site(site).walks()) == 12
    assert read_erasures(site) == []


def test_an_old_copy_does_not_bring_them_back_but_enrolling_again_does(trained, corridor_site, corridor_vision):
    (site, model), stage = trained, corridor_site.stage
    forget([site], "ada", model)
    shutil.copytree(corridor_site.folder / "enrol/ada", site / "enrol/ada")
    shutil.rmtree(site / "erasures")
    assert "ada" not in train([site], model).manifest.people  # the model that it replaces has the record

    forget([site], "ada", model)
    consent.record(site, "ada", "door-1", keep_walks=False)
    visit = collect_visits(stage.film(stage.walker(1, 7)), corridor_vision, stage.rig.kind)[0]
    store = WalkStore(Site(site), site)
    store.add("ada", "normal", visit.sightings, datetime(2020, 1, 1, tzinfo=UTC))
    new = store.add("ada", "normal", visit.sightings, datetime.now(UTC))
    assert "ada" in train([site], model).manifest.people
    purge(site, read_erasures(site))
    assert [walk.folder for walk in Site(site).walks() if walk.person == "ada"] == [new]


def test_beyond_a_link_the_features_go_and_the_recording_is_reported(trained, tmp_path):
    site, model = trained
    (site / "enrol/ada").symlink_to((site / "enrol/ada").rename(tmp_path / "archive"))
    assert forget([site], "ada", model).elsewhere == [tmp_path / "archive"]
    assert list(tmp_path.glob("archive/*/*.png"))
    assert not list(tmp_path.glob("archive/*/.features*"))


def test_gathering_drops_what_the_unit_dropped_with_its_features_and_keeps_the_trainers_own_files(tmp_path):
    unit = ["site/enrol/ada/1/0.png", "kept/enrol/ada/3-badge/0.png", "kept/enrol/ada/.draft-1/0.png"]
    own = ["enrol/ada/1/.features", "roster.csv", "erasures/1.json"]
    for name in (*unit, *(f"copy/{name}" for name in (*own, "enrol/ada/2-badge/0.png", "enrol/ada/2-badge/.features"))):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    gather(tmp_path / "site", tmp_path / "kept", copy := tmp_path / "copy")
    left = {str(path.relative_to(copy)) for path in copy.rglob("*") if path.is_file()}
    assert left == {*own, "enrol/ada/1/0.png", "enrol/ada/3-badge/0.png"}


def test_an_export_holds_all_of_one_person_and_nothing_of_others(trained, tmp_path):
    site, out = trained[0], tmp_path / "out/ben.zip"
    (site / "roster.csv").write_text("person,name\ncleo,Cleo Marsh\nben,Ben Ito\n")
    consent.record(site, "ben", "door-1", keep_walks=True)
    out.parent.mkdir()
    assert export_person([site], "ben", out) == 4
    files = {f"site-1/{p.relative_to(site / 'enrol/ben')}" for p in (site / "enrol/ben").rglob("*") if p.is_file()}
    assert set(zipfile.ZipFile(out).namelist()) == files | {"roster.json"}
    assert traces_of([b"Ben Ito"], out.parent)
    assert not traces_of([b"Cleo"], out.parent)
    assert not open_to_others(out)
