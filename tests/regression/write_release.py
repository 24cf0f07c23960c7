"""Write one file of each stored format, and the features and events of the pinned scenes.

python -m tests.regression.write_release OUTPUT_DIRECTORY

Run it at the commit that introduces a format version, and commit the output beside the earlier versions.
"""

import json
import os
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import numpy as np

from gaitway.daemon.problems import Problems
from gaitway.daemon.spool import Spool
from gaitway.events import VisitRecord
from gaitway.field import consent, records
from gaitway.field.blocks import block
from gaitway.field.envelope import Parcel, read_key, seal
from gaitway.field.erasure import Erasure, write_erasures
from gaitway.field.rollout import Newest
from gaitway.field.tally import Tallies, Tally, tallies_path
from gaitway.field.walks import WalkStore
from gaitway.model import pack, unpack
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import write_site
from gaitway.site import Site
from gaitway.site.calibration import write_rig
from gaitway.site.writing import write_recording
from gaitway_trainer.fleet.folder import create
from gaitway_trainer.training import fit_model, train
from tests.regression.scenes import MEMBERS, STAGES, WALK_SEED, create_scenes, run_scene

RECORD_TIME = datetime(2027, 1, 5, 9, 30, tzinfo=UTC)
BACKGROUND_FRAME_COUNT = 4  # noisy depth does not compress


def write_model(path, stage):
    with tempfile.TemporaryDirectory() as directory:
        site = write_site(Path(directory), stage, MEMBERS)
        (site / "roster.csv").write_text("person,badge,expires\nada,1001,2999-12-31\n")
        manifest, graphs = unpack(train([site], site / "model.zip", "metric").data, path)
    manifest.register["sites"] = ["sites/door-1"]
    path.write_bytes(pack(manifest, graphs))


def write_enrolled_site(directory, stage):
    """A site with one walk, stored as a unit stores it."""
    write_rig(directory / "calibration", stage.rig)
    if stage.rig.kind == "corridor":
        write_recording(directory / "background", stage.rig, stage.background(BACKGROUND_FRAME_COUNT))
    site = Site(directory)
    (visit,) = collect_visits(
        stage.film(stage.walker(MEMBERS["ada"], WALK_SEED)), site.vision(stage.rig.kind == "room"), stage.rig.kind
    )
    WalkStore(site, directory).add("ada", "normal", visit.sightings, RECORD_TIME)
    consent.record(directory, "ada", "door-1", keep_walks=True)


def write_records(directory):
    erasure = Erasure.of("cleo", walks=4, time=RECORD_TIME)
    write_erasures(directory / "corridor", [erasure])
    tally = Tally("0123456789ab", True, RECORD_TIME, *range(1, 9))
    records.save(tallies_path(directory / "corridor", "door-1"), Tallies(unit="door-1", tallies=[tally]))
    block(directory / "state", "ben")
    records.save(directory / "state/rollout.json", Newest(created=RECORD_TIME))

    spool = Spool(directory / "state/visits", 1, Problems())
    for visit_id in ("dropped", "queued"):
        visit = VisitRecord(
            unit="door-1", time=RECORD_TIME, visit=visit_id, model="0123456789ab", others=0, outcome="identified",
            person="ada", published=False, reason="matched", direction="towards", duration_s=4.5,
        )  # fmt: skip
        spool.append(msgspec.json.encode(visit))

    create(directory / "fleet", "regression")
    parcel = Parcel(fit_model([], "corridor", "metric").data, [erasure])
    (directory / "envelope.bin").write_bytes(seal(parcel, read_key(directory / "fleet/trainer.key", trainer=True)))


def write_scene_outputs(directory):
    outputs = {name: run_scene(directory, *scene) for name, scene in create_scenes().items()}
    events = {name: scene_events for name, (scene_events, _) in outputs.items()}
    (directory / "events.json").write_text(json.dumps(events, indent=1) + "\n")
    np.savez_compressed(directory / "features.npz", **{name: features for name, (_, features) in outputs.items()})


def main():
    output_directory = Path(sys.argv[1])
    output_directory.mkdir(parents=True)
    os.environ["SUDO_USER"] = "installer"  # a consent records the account
    for kind, stage in STAGES.items():
        write_model(output_directory / f"{kind}.zip", stage)
        write_enrolled_site(output_directory / kind, stage)
    write_records(output_directory)
    write_scene_outputs(output_directory)


if __name__ == "__main__":
    main()
