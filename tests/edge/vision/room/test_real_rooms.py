import numpy as np
import pytest

from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.site import Site
from gaitway.site.recording import read_recording


def test_a_seated_person_is_one_body_with_no_name(shared, room_model):
    site = Site(shared / "real/room_seated")
    pipeline = Pipeline("test", "room", site.vision(), Model.load(room_model), explain=True)
    events = [event for frame in read_recording(site.folder / "seated", site.rig) for event in pipeline.process(frame)]
    *_, visit, _ = events = events + pipeline.finish()
    assert [type(event).__name__ for event in events] == ["Presence", "Unidentified", "VisitRecord", "Presence"]
    assert (visit.person, visit.others) == (None, 0)
    assert visit.height_m == pytest.approx(1.4, abs=0.07)
    assert visit.duration_s > 8  # the whole recording: sitting still does not make them background


def test_four_walkers_are_four_bodies(shared):
    site = Site(shared / "real/room_walkers")
    vision = site.vision(masks=True)
    seen = [vision.see(frame) for frame in read_recording(site.folder / "masks", site.rig, masks=True)]
    assert np.mean([len(bodies) == 4 and all(1.6 <= b.height <= 1.8 for b in bodies) for bodies in seen]) >= 0.9
