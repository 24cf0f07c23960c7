"""What a release stored still opens whole, and its models still meet the features that they were trained on."""

import json
import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from gaitway.api import Identity, Recogniser
from gaitway.daemon.problems import Problems
from gaitway.daemon.spool import Spool
from gaitway.field import records
from gaitway.field.consent import consent_in
from gaitway.field.envelope import read_key, unseal
from gaitway.field.erasure import read_erasures
from gaitway.field.gate import Gate
from gaitway.field.rollout import Newest
from gaitway.field.tally import Tally, read_tallies
from gaitway.model import Model
from gaitway.site import Site
from gaitway_trainer.fleet.folder import Fleet
from gaitway_trainer.training import train
from tests.regression.scenes import STAGES, create_scenes, run_scene
from tests.regression.write_release import RECORD_TIME

SCENES = create_scenes()
# Fast math rounds differently on each processor, which can move a pixel or a voxel across an edge.
FEATURE_TOLERANCE_M = 0.002


@pytest.fixture(params=sorted(Path(__file__).parent.glob("v[0-9]*")), ids=lambda path: path.name)
def release_directory(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


@pytest.mark.parametrize("scene_name", SCENES)
def test_features_and_events_are_unchanged(release_directory, scene_name):
    events, features = run_scene(release_directory, *SCENES[scene_name])
    with np.load(release_directory / "features.npz") as expected_features:
        np.testing.assert_allclose(features, expected_features[scene_name], atol=FEATURE_TOLERANCE_M)
    expected_events = json.loads((release_directory / "events.json").read_text())[scene_name]
    assert events == [pytest.approx(event, abs=0.011) for event in expected_events]


@pytest.mark.parametrize("kind", STAGES)
def test_stored_walk_is_identified_and_trains(release_directory, kind):
    (walk,) = Site(release_directory / kind).walks()
    events = Recogniser(walk.site, release_directory / f"{kind}.zip").play(walk.folder)
    assert [event.person for event in events if isinstance(event, Identity)] == ["ada"]
    trained = train([release_directory / kind], release_directory / "new.zip", "metric")
    assert (trained.manifest.people, trained.skipped) == (["ada"], [])


def test_consent_erasure_and_tallies_keep_their_values(release_directory):
    site_directory = release_directory / "corridor"
    consent = consent_in(site_directory / "enrol/ada")
    assert (consent.unit, consent.recorded_by, consent.keep_walks) == ("door-1", "installer", True)
    (erasure,) = read_erasures(site_directory)
    assert (erasure.is_of("cleo"), erasure.is_of("ada"), erasure.time, erasure.walks) == (True, False, RECORD_TIME, 4)
    (tallies,) = read_tallies(site_directory)
    assert tallies.tallies == [Tally("0123456789ab", True, RECORD_TIME, *range(1, 9))]


def test_block_badge_and_expiry_still_apply(release_directory):
    model = Model.load(release_directory / "corridor.zip")
    gate = Gate(release_directory / "corridor", release_directory / "state", model)
    assert (gate.barred("ada"), gate.barred("ben"), gate.holder("1001")) == (False, True, "ada")
    assert gate.barred("ada", today=date(3000, 1, 1))


def test_queued_visit_and_lost_count_survive(release_directory):
    spool = Spool(release_directory / "state/visits", 10, Problems())
    visit = json.loads(spool.oldest()[1])
    assert (len(spool), spool.lost, visit["visit"], visit["person"]) == (1, 1, "queued", "ada")


def test_keys_open_the_envelope(release_directory):
    unit_key = read_key(release_directory / "fleet/unit.key", trainer=False)
    assert Fleet.load(release_directory / "fleet").key.for_units() == unit_key
    parcel = unseal((release_directory / "envelope.bin").read_bytes(), unit_key)
    assert Model(parcel.model).manifest.kind == "corridor"
    assert parcel.erasures == read_erasures(release_directory / "corridor")
    assert records.load(release_directory / "state/rollout.json", Newest).created == RECORD_TIME
