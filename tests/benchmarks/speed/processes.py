"""gaitway as users start it: `identify`, and the daemon with a real broker. CPU counts every thread and child."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tests.benchmarks.speed.peers import decoded
from tests.fixtures.broker import Broker
from tests.fixtures.unit import GAITWAY, RunningUnit

LIBRARIES = "import cryptography.hazmat.primitives.asymmetric.ed25519, cv2, msgspec, numba, numpy, onnxruntime, paho.mqtt.client, typer"  # noqa: E501
TIMER = """
import resource, subprocess, sys, time
began = time.monotonic()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - began, used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)
"""


class Run(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float  # at the peak, in its largest process


def run(*command):
    """From a small parent, since a child's peak memory starts at its parent's."""
    said = subprocess.check_output([sys.executable, "-S", "-c", TIMER, *map(str, command)])
    return Run(*map(float, said.split()))


def identify_costs(site, model, recordings, rounds=3):
    """Seconds of CPU for a frame, in `identify` beyond its start, and in reading alone."""
    ours, reading = [], []
    for _ in range(rounds):
        one, every = (run(GAITWAY, "identify", site, *some, "--model", model) for some in (recordings[:1], recordings))
        began = time.process_time()
        frames = sum(1 for recording in recordings[1:] for _ in decoded(recording))
        reading.append((time.process_time() - began) / frames)
        ours.append((every.cpu - one.cpu) / frames)
    return median(ours), median(reading)


@contextmanager
def daemon(site, model, **camera):
    with TemporaryDirectory() as folder, Broker(Path(folder, "broker")) as broker:
        camera = {"driver": "replay", "background": site / "background"} | camera
        unit = RunningUnit(Path(folder), site=site, model=model, camera=camera, mqtt={"port": broker.port})
        try:
            yield unit, broker.subscribe("gaitway/#")
        finally:
            unit.kill()


def start_time(site, model, env=None):
    with daemon(site, model) as (unit, heard):
        began = time.time()
        unit.start(env)
        heard.wait("availability", lambda word: word == "online", timeout=600)
        return heard.on("availability")[-1].arrived - began


def start_times(site, model, rounds=5):
    """Seconds until `online`, and to import the libraries."""
    pairs = [(start_time(site, model), run(sys.executable, "-c", LIBRARIES).seconds) for _ in range(rounds)]
    return tuple(map(median, zip(*pairs, strict=True)))


def cpu_of(process):
    return time.clock_gettime((~process.pid << 3) | 2)  # Linux's id for another process's CPU clock


def daemon_costs(site, model, recordings, fps):
    """One walker after another, at the cameras' pace: CPU for a frame, the same for reading alone, MB, and drops.

    Reading is paced too, since any work costs more after the processor has slept.
    """
    with daemon(site, model, recordings=recordings, gap_s=0, loop=True) as (unit, heard):
        unit.start()
        heard.wait("visit")
        began, cpu, frames = time.monotonic(), cpu_of(unit.process), 0
        reading = time.thread_time()
        for recording in recordings:
            for _ in decoded(recording):
                frames += 1
                time.sleep(max(began + frames / fps - time.monotonic(), 0))
        reading, cpu = time.thread_time() - reading, cpu_of(unit.process) - cpu
        peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{unit.process.pid}/status").read_text())[1])
        unit.stop()
        heard.wait("health", lambda health: not health["online"] and health["visits"])
        return cpu / frames, reading / frames, peak * 1024 / 1e6, heard.values("health")[-1]["dropped_frames"]


def latencies(site, model, recordings):
    """Seconds from the capture of each deciding frame until a subscriber has the name."""
    with daemon(site, model, recordings=recordings, gap_s=1.1) as (unit, heard):
        unit.start()
        heard.wait("visit", count=len(recordings) - 1, timeout=60 + 10 * len(recordings))
        return [name.arrived - datetime.fromisoformat(name.value["time"]).timestamp() for name in heard.on("identity")]
