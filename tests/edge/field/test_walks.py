import shutil
from datetime import UTC, datetime

import numpy as np
import pytest

from gaitway.field.walks import WalkStore
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Room, Thing, write_site
from gaitway.site import Site
from gaitway.site.recording import holds_masks, read_recording
from tests.fixtures.field import open_to_others

NOW = datetime(2031, 3, 3, 12, tzinfo=UTC)


@pytest.mark.parametrize("stage", [Corridor(), Corridor(width=485, height=363, fps=8), Room(fps=8)])
def test_a_stored_walk_gives_the_same_bodies_without_its_site(tmp_path, stage):
    site = Site(write_site(tmp_path / "site", stage, {}))
    (visit,) = collect_visits(stage.film(stage.walker(1, 1)), site.vision(), stage.rig.kind)
    walk = WalkStore(site, tmp_path / "kept").add("Zoë O'Neil #1", "normal", visit.sightings, NOW)
    shutil.rmtree(site.folder)

    own = Site(walk)
    (again,) = collect_visits(read_recording(walk, own.rig), own.vision(holds_masks(walk)), stage.rig.kind)
    read = {round(time + visit.began, 3): body for time, body in again.sightings}
    whole = [(round(time, 3), body) for time, body in visit.sightings if body.whole and not body.hidden]
    assert len(whole) > 10
    assert whole[0][1].cutouts[0].step > 1 or stage.width != 485
    for time, body in whole:
        points, again = (set(map(tuple, each.points)) for each in (body, read[time]))
        # A room searches masks tile by tile, and may pass over the tip of a foot.
        assert len(points ^ again) <= (0.03 * len(points) if own.rig.kind == "room" else 0)
        assert read[time].whole
    assert not open_to_others(tmp_path / "kept")


def test_nothing_but_the_person_is_stored(tmp_path, corridor_site, corridor_vision):
    stage, site = corridor_site.stage, Site(corridor_site.folder)
    box = Thing([(2.5, 0.9)], size=(0.3, 0.3, 0.5), wait=9)
    visit = collect_visits(stage.film(stage.walker(1, 1), box), corridor_vision, stage.rig.kind)[0]
    store = WalkStore(site, tmp_path)
    first, second = (store.add("ada", "normal", visit.sightings, NOW) for _ in range(2))
    for frame, (_, body) in zip(read_recording(first, site.rig), visit.sightings, strict=True):
        assert np.count_nonzero(frame.images[0]) == np.count_nonzero(body.cutouts[0].pixels) * (not body.hidden)
    assert first != second
    assert (first / "background/000000.png").samefile(second / "background/000000.png")


def test_a_walk_that_cannot_be_finished_leaves_nothing(tmp_path, corridor_site, corridor_vision):
    stage, site = corridor_site.stage, Site(write_site(tmp_path, corridor_site.stage, {}))
    visit = collect_visits(stage.film(stage.walker(1, 1)), corridor_vision, stage.rig.kind)[0]
    shutil.rmtree(tmp_path / "background")
    with pytest.raises(Exception, match="background"):
        WalkStore(site, tmp_path).add("ada", "normal", visit.sightings, NOW)
    assert not list((tmp_path / "enrol/ada").iterdir())
