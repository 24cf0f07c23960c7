"""What being watched costs a unit, in CPU time: on its processing loop, and on the page's own threads."""

import multiprocessing
import time
from contextlib import closing
from http.client import HTTPConnection
from statistics import mean
from types import SimpleNamespace

from gaitway.page.live import Page
from gaitway.page.settings import PageSettings
from gaitway.pipeline import Pipeline
from gaitway.simulator import Corridor, Room
from gaitway.vision import vision_for


def watch(address, viewers, ready):
    connections = [HTTPConnection(*address) for _ in range(viewers)]
    while True:
        for connection in connections:
            connection.request("GET", "/state")
            connection.getresponse().read()
        ready.set()
        time.sleep(0.09)


def measure(stage, vision, frames, viewers):
    pipeline = Pipeline("door", stage.rig.kind, vision.afresh(), None)
    with closing(Page(SimpleNamespace(unit="door", site=stage), PageSettings(port=0))) as page:
        context = multiprocessing.get_context("spawn")
        ready = context.Event()
        audience = context.Process(target=watch, args=(page.server.server_address, viewers, ready))
        audience.start()
        ready.wait()
        hooks, start, elsewhere = [], time.monotonic(), time.process_time() - time.thread_time()
        for frame in frames:
            time.sleep(max(0, start + frame.time - time.monotonic()))
            events, before = pipeline.process(frame), time.thread_time()
            page.on_frame(frame, pipeline, events)
            hooks.append(time.thread_time() - before)
        share = (time.process_time() - time.thread_time() - elsewhere) / (time.monotonic() - start)
        audience.terminate()
        audience.join()
    print(
        f"{stage.rig.kind}, {viewers} watching: {1e6 * mean(hooks):.0f} µs a frame on the loop, {share:.1%} of a core"
    )


if __name__ == "__main__":
    for stage in (Corridor(width=640, height=480, fps=30), Room(width=640, height=480, fps=25, masks=True)):
        vision, frames = vision_for(stage.rig, stage.background()), list(stage.film(stage.walker(1000, 1)))
        for frame in frames[::10]:  # compile the kernels
            vision.afresh().see(frame)
        for viewers in (0, 1, 8):
            measure(stage, vision, frames, viewers)
