"""Running recordings and kept walks through the pipeline with no model, for their features."""

from collections.abc import Iterable, Sequence
from typing import Self

from gaitway.events import Reason
from gaitway.frames import Array, Frame
from gaitway.methods.base import Method
from gaitway.pipeline import Pipeline
from gaitway.pipeline.visit import Visit
from gaitway.rig import Kind
from gaitway.vision.body import Body, Sighting, Vision


class RecordedVision:
    """Returns bodies that were detected earlier."""

    def __init__(self, bodies_by_time: dict[float, list[Body]]) -> None:
        self.bodies_by_time = bodies_by_time

    def see(self, frame: Frame) -> list[Body]:
        return self.bodies_by_time[frame.time]

    def afresh(self) -> Self:
        return self


def collect_visits_by_method(
    frames: Iterable[Frame], vision: Vision, kind: Kind, methods: Sequence[Method | None]
) -> list[list[Visit]]:
    """`collect_visits` for each of `methods`, in one pass over `frames`. Each method skips frames of its own."""
    pipelines = [Pipeline("", kind, vision.afresh(), None, method=method) for method in methods]
    visits_by_method: list[list[Visit]] = [[] for _ in methods]
    for frame in frames:
        for pipeline, visits in zip(pipelines, visits_by_method, strict=True):
            pipeline.process(frame)
            visits += pipeline.closed
    for pipeline, visits in zip(pipelines, visits_by_method, strict=True):
        pipeline.finish()
        visits += pipeline.closed
        visits.sort(key=lambda visit: visit.began - visit.ended)
    return visits_by_method


def collect_visits(frames: Iterable[Frame], vision: Vision, kind: Kind, method: Method | None = None) -> list[Visit]:
    """The visits in a recording, longest first. With no `method`, no frame is skipped."""
    return collect_visits_by_method(frames, vision, kind, [method])[0]


def get_probe_features(visit: Visit) -> list[Array] | Reason:
    """The features at each attempt of a visit that had no model, or why there were none."""
    return visit.scored_approach.probe_features or visit.reason or "too_short"


def extract_probe_features(sightings: Sequence[Sighting], kind: Kind, method: Method) -> list[Array] | Reason:
    """`get_probe_features` for one person's `sightings`."""
    vision = RecordedVision({time: [body] for time, body in sightings})
    visits = collect_visits((Frame(time, ()) for time, _ in sightings), vision, kind, method)
    return get_probe_features(visits[0]) if visits else "too_short"
