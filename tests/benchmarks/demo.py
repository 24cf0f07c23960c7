"""What a simulated frame costs, and how long each demo takes with no kernel compiled yet."""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from gaitway.simulator import Corridor, Room


def frame_cost(stage):
    stage.background(1)
    began = time.process_time()
    frames = sum(1 for person in range(10) for _ in stage.film(stage.walker(person)))
    return (time.process_time() - began) / frames


def first_run(kind):
    with TemporaryDirectory() as folder:
        command, began = [Path(sys.executable).with_name("gaitway-trainer"), "demo", kind], os.times()
        cold = os.environ | {"NUMBA_CACHE_DIR": folder}
        subprocess.run(command, cwd=folder, env=cold, check=True, stdout=subprocess.DEVNULL)
        ended = os.times()
    return ended.elapsed - began.elapsed, sum(ended[2:4]) - sum(began[2:4])


if __name__ == "__main__":
    for name, stage in {"corridor": Corridor(), "room, masks": Room(masks=True), "room, colour": Room()}.items():
        print(f"{name}: {1000 * frame_cost(stage):.2f} ms of CPU a frame")
    for kind in ("corridor", "room"):
        print("{} demo, first run: {:.0f} s, with {:.0f} s of CPU".format(kind, *first_run(kind)))
