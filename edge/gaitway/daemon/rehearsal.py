"""A made-up walk, which compiles every kernel that a real one will need and shows whether a model runs."""

from functools import partial

from gaitway.daemon.problems import unexpected
from gaitway.errors import BadInput
from gaitway.model import Model
from gaitway.pipeline.replay import collect_visits, extract_probe_features
from gaitway.rig import Kind
from gaitway.simulator import Corridor, Room, Stage
from gaitway.vision import vision_for

FPS = 10.0
SMALL_ROOM = partial(Room, fps=FPS, width=280, height=210, radius_m=4.2, masks=True)


class Rehearsal:
    """It has a small stage of its own: compiled kernels do not depend on the size of an image."""

    def __init__(self, kind: Kind) -> None:
        self.kind = kind
        stage: Stage = Corridor(fps=FPS) if kind == "corridor" else SMALL_ROOM()
        vision = vision_for(stage.rig, stage.background(4) if kind == "corridor" else [])
        walker = stage.walker(0, path=stage.path(0, bend=0))
        self._sightings = collect_visits(stage.film(walker), vision, kind)[0].sightings
        if kind == "corridor":  # a hole in the depth has kernels of its own
            (frame,) = stage.background(1)
            frame.images[0][60:70, 70:80] = 0
            vision.see(frame)

    def try_model(self, model: Model, source: object) -> None:
        if model.manifest.kind != self.kind:
            raise BadInput(source, f"this is a model for a {model.manifest.kind}, and the site is a {self.kind}")
        try:
            looks = extract_probe_features(self._sightings, self.kind, model.method)
            match = None if isinstance(looks, str) else model.match(looks[-1])
        except Exception as error:  # its settings and graphs may be anything
            raise BadInput(source, f"the model does not run ({unexpected(error)}); train it again") from error
        if match and len(match.scores) != len(model.people):
            raise BadInput(source, "the model's scores do not fit its list of people; train it again")
