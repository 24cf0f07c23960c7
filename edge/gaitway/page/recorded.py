"""The page of a recording, which can be wound back and forth."""

import math
import os
from bisect import bisect_right
from itertools import chain
from pathlib import Path
from typing import IO, Any

import msgspec

from gaitway.api import Recogniser
from gaitway.events import Event, VisitRecord
from gaitway.page.scene import describe_visit, draw, glimpse
from gaitway.pipeline import Pipeline
from gaitway.site.recording import read_recording

LONGEST_S = 600.0
DRAW_EVERY_S = 0.03


class Recorded:
    """Runs the recording through the pipeline once, and keeps its scenes in `spool` so that memory stays flat."""

    def __init__(self, recogniser: Recogniser, folder: Path, masks: bool, spool: IO[bytes]) -> None:
        site = recogniser.get_recording_site(folder)
        self._unit, self._name, self._spool = recogniser.site.folder.resolve().name, folder.resolve().name, spool
        self._times: list[float] = []
        self._offsets = [0]
        self._visits: list[dict[str, Any]] = []
        self.cut_short = False
        frames = read_recording(folder, site.rig, masks)
        pipeline = recogniser.pipeline_for(first := next(frames), site)
        for frame in chain([first], frames):
            if frame.time > LONGEST_S:
                self.cut_short = True
                break
            self._note(pipeline, pipeline.process(frame))
            if not self._times or frame.time - self._times[-1] >= DRAW_EVERY_S:
                self._times.append(frame.time)
                scene = msgspec.json.encode(draw(glimpse(frame, pipeline), site.rig))
                self._offsets.append(self._offsets[-1] + spool.write(scene))
        self._note(pipeline, pipeline.finish())
        spool.flush()

    def _note(self, pipeline: Pipeline, events: list[Event]) -> None:
        closed = {visit.id: visit for visit in pipeline.closed}
        for record in (event for event in events if isinstance(event, VisitRecord)):
            visit = closed[record.visit]
            row = describe_visit(record) | {"began": visit.began}
            if visit.model and visit.match and math.isfinite(visit.match.evidence):
                row |= {"evidence": float(visit.match.evidence), "needed": visit.model.manifest.threshold}
            self._visits.append(row)

    def state(self, at: float) -> bytes:
        n = max(bisect_right(self._times, at + 1e-3) - 1, 0)
        start, end = self._offsets[n : n + 2]
        scene = msgspec.Raw(os.pread(self._spool.fileno(), end - start, start))
        duration = self._times[-1]
        recording = {"name": self._name, "duration": duration, "step": duration / max(len(self._times) - 1, 1)}
        return msgspec.json.encode({"unit": self._unit, "scene": scene, "visits": self._visits, "recording": recording})
