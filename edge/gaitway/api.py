"""gaitway from Python: frames in, events out."""

import math
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from time import time

from gaitway.errors import BadInput, GaitwayError
from gaitway.events import Event, Identity, Presence, Unidentified, VisitRecord
from gaitway.field.gate import Gate
from gaitway.frames import Frame
from gaitway.model import Model
from gaitway.pipeline import Pipeline
from gaitway.site import Site
from gaitway.site.recording import holds_masks, read_recording
from gaitway.vision.body import Vision

__all__ = ["Event", "Frame", "GaitwayError", "Identity", "Presence", "Recogniser", "Unidentified", "VisitRecord"]

AnyPath = str | PathLike[str]


class Recogniser:
    """A site and a model. Without a model it still reports visits. Bad input raises `GaitwayError`."""

    def __init__(self, site: AnyPath, model: AnyPath | None = None, *, explain: bool = False) -> None:
        self.site, self.explain = Site(Path(site)), explain
        self.model = None if model is None else Model.load(Path(model), self.site.rig.kind)
        self._gate = Gate(self.site.folder, None, self.model)
        self._gate.check()
        self._visions: dict[bool, Vision] = {}
        self._live: Pipeline | None = None
        self._latest = -math.inf

    def process(self, frame: Frame) -> list[Event]:
        """The events that this frame brings about."""
        if not self._latest < frame.time < math.inf:
            raise BadInput("frame", f"its time is {frame.time}; each must be a number, and later than the one before")
        self._live, self._latest = self._live or self.pipeline_for(frame, self.site), frame.time
        return self._live.process(frame)

    def finish(self) -> list[Event]:
        """Close the visits that are still open. The next frame starts afresh."""
        live, self._live, self._latest = self._live, None, -math.inf
        return live.finish() if live else []

    def play(self, recording: AnyPath, *, masks: bool = False) -> Iterator[Event]:
        """The events of a whole recording, as if it began now. It does not disturb `process`."""
        pipeline, start, site = None, time(), self.get_recording_site(Path(recording))
        for frame in read_recording(Path(recording), site.rig, masks):
            pipeline = pipeline or self.pipeline_for(frame, site)
            yield from pipeline.process(replace(frame, utc=start + frame.time))
        yield from pipeline.finish() if pipeline else []

    def get_recording_site(self, recording: Path) -> Site:
        """A recording with its own calibration and background is read with those, as in training."""
        if not (recording / "calibration").is_dir() or not (
            (recording / "background").is_dir() or holds_masks(recording)
        ):
            return self.site
        site = Site(recording)
        if site.rig.kind != self.site.rig.kind:
            raise BadInput(
                recording, f"its own calibration is a {site.rig.kind}'s, and the site is a {self.site.rig.kind}"
            )
        return site

    def pipeline_for(self, frame: Frame, site: Site) -> Pipeline:
        """A new one, for frames of this sort from `site`: depth, colour or masks."""
        kind = site.rig.kind
        masks = kind == "room" and all(image.ndim == 2 for image in frame.images)
        vision = self._get_vision(masks).afresh() if site is self.site else site.vision(masks)
        pipeline = Pipeline(self.site.folder.resolve().name, kind, vision, self.model, self.explain)
        pipeline.barred = self._gate.barred
        return pipeline

    def _get_vision(self, masks: bool) -> Vision:
        if masks not in self._visions:
            try:
                self._visions[masks] = self.site.vision(masks)
            except BadInput as error:  # the site's fault, so no other recording would fare better
                raise GaitwayError(str(error)) from error
        return self._visions[masks]
