"""People of known size and place, through cameras of known pose."""

from dataclasses import replace

import numpy as np
import pytest

from gaitway.api import Recogniser
from gaitway.errors import BadInput
from gaitway.events import Identity, VisitRecord
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Person, Thing
from gaitway.vision import vision_for


@pytest.mark.parametrize(
    "stage",
    [
        Corridor(),
        Corridor(width=640, height=576, fps=5, mount_m=2.5, pitch_deg=28),
        Corridor(width=224, height=172, fps=50, offset_m=0.5, holes=0.1),
        Corridor(fps=2, obstacles=(Thing([(3, 0.9)], size=(1.2, 0.4, 0.8)),)),
    ],
)
def test_the_floor_is_found_and_a_walker_is_one_track_in_metres(stage):
    vision, person = vision_for(stage.rig, stage.background()), Person.seeded(3)
    assert vision.floor.camera_height == pytest.approx(stage.mount_m, abs=0.02)
    (visit,) = collect_visits(stage.film(stage.walker(person, 1)), vision, stage.rig.kind)
    heights = [body.height for _, body in visit.sightings if body.whole]
    assert np.median(heights) == pytest.approx(person.build.stature, abs=0.06)  # shoes, hair and the dip of each step
    assert visit.track.origin[0] > 5 and visit.track.position[0] < 2


@pytest.mark.parametrize("scale", [0.1, 4])
def test_depth_in_other_units_is_refused(scale):
    stage = Corridor()
    frames = [replace(frame, images=((frame.images[0] * scale).astype(np.uint16),)) for frame in stage.background()]
    with pytest.raises(BadInput, match="millimetres"):
        vision_for(stage.rig, frames)


def test_a_view_of_only_a_wall_has_no_floor():
    stage = Corridor()
    wall = replace(stage.background()[0], images=(np.full((120, 160), 3000, np.uint16),))
    with pytest.raises(BadInput, match="no floor"):
        vision_for(stage.rig, [wall])


def test_new_furniture_becomes_background_and_a_still_person_does_not():
    stage = Corridor(fps=2)
    vision = vision_for(stage.rig, stage.background())
    box, person = (
        Thing([(2.5, 0.6)], size=(0.5, 0.5, 0.7), wait=60),
        stage.walker(1, path=[(4, -0.4), (3.9, -0.4)], wait=60),
    )
    counts = [len(vision.see(frame)) for frame in stage.film(box, person, seconds=45)]
    assert (counts[10], counts[-1]) == (2, 1)


def test_a_real_laboratory(shared, corridor_model):
    site = shared / "real/depth_lab"
    recogniser = Recogniser(site, corridor_model, explain=True)
    events = {name: list(recogniser.play(site / name)) for name in ("background", "one_walker", "single_file")}
    heights = {name: [e.height_m for e in found if isinstance(e, VisitRecord)] for name, found in events.items()}
    assert events["background"] == []
    assert sum(1.6 < height < 1.95 for height in heights["one_walker"]) in (1, 2)  # another enters at the end
    assert sum(1.6 < height < 1.95 for height in heights["single_file"]) >= 4
    assert not any(isinstance(event, Identity) for found in events.values() for event in found)
    walkers = [e for found in events.values() for e in found if isinstance(e, VisitRecord) and e.duration_s > 4]
    returns = [visit for visit in walkers if visit.height_m > 1.6]
    assert len(returns) == 7 and sum(visit.outcome == "unknown" for visit in returns) >= 5
    assert {visit.reason for visit in returns} <= {"no_match", "occluded"}
