import math
from dataclasses import replace

import numpy as np
import pytest

from gaitway.api import Frame, GaitwayError, Identity, Recogniser, VisitRecord


def names(events):
    return [event.person for event in events if isinstance(event, Identity)]


@pytest.mark.parametrize("kind", ["corridor", "room"])
def test_frames_give_a_name_and_finishing_starts_afresh(kind, request):
    site = request.getfixturevalue(f"{kind}_site")
    recogniser = Recogniser(str(site.folder), site.model())
    for seed, expected in ((site.people["ben"], ["ben"]), (site.stranger, [])):
        frames = site.stage.film(site.stage.walker(seed, 100))
        events = [event for frame in frames for event in recogniser.process(frame)] + recogniser.finish()
        assert names(events) == expected
        assert sum(isinstance(event, VisitRecord) for event in events) == 1


def test_an_expired_person_is_not_named(corridor_site, corridor_model, tmp_path):
    site = corridor_site.copy(tmp_path / "site")
    recogniser = Recogniser(site, corridor_model)
    assert names(recogniser.play(corridor_site.probe("ada"))) == ["ada"]
    (site / "roster.csv").write_text("person,expires\nada,2020-01-31\n")
    assert names(recogniser.play(corridor_site.probe("ada"))) == []


@pytest.mark.parametrize("kind", ["corridor", "room"])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda images: (),
        lambda images: images * 2,
        lambda images: tuple(image[:50] for image in images),
        lambda images: tuple(image.astype(np.float32) for image in images),
        lambda images: tuple(np.dstack([image, image]) for image in images),
    ],
)
def test_images_that_do_not_fit_never_reach_a_kernel(kind, spoil, request):
    site = request.getfixturevalue(f"{kind}_site")
    with pytest.raises(GaitwayError):
        Recogniser(site.folder).process(Frame(0.0, spoil(site.stage.background(1)[0].images)))


@pytest.mark.parametrize("time", [1.0, 0.5, math.nan, math.inf])
def test_time_must_go_forward(corridor_site, time):
    recogniser, (frame,) = Recogniser(corridor_site.folder), corridor_site.stage.background(1)
    recogniser.process(replace(frame, time=1.0))
    with pytest.raises(GaitwayError, match="later than"):
        recogniser.process(replace(frame, time=time))
