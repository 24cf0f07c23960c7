"""A real daemon and a real Mosquitto through many visits and random faults, far faster than real time.

python -m tests.benchmarks.soak [--visits 10000] [--seed 0]

The daemon's camera plays simulated walks from memory as fast as they are processed, and has faults of its own. From
outside, the broker restarts, the connection stalls, the disk fills, the model is replaced or damaged, and the unit
reloads. It fails unless memory stays within 5%, descriptors and threads stay flat, every visit is accounted for,
and no name is late.
"""

import argparse
import os
import random
import resource
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from datetime import datetime
from itertools import cycle, islice
from pathlib import Path

import msgspec

from gaitway.cameras import DRIVERS
from gaitway.cameras.base import CameraFault
from gaitway.frames import Frame
from gaitway.model import pack, unpack
from gaitway.simulator import Corridor, write_site
from tests.fixtures.broker import Broker, wait_until
from tests.fixtures.network import Wire
from tests.fixtures.sites import PEOPLE, STRANGER
from tests.fixtures.unit import RunningUnit

STAGE = Corridor(fps=10)
CAMERA_FAULT_EVERY = 100  # visits
SYSTEM_FAULT_EVERY_S = 8
SETTLING = 0.2  # of the run, before which memory may still grow


class HurriedCamera:
    """Runs inside the daemon. Its clock runs ahead, and it waits for the loop so that no frame is dropped."""

    def __init__(self, visits, seed):
        self._frames = self._play(visits, random.Random(seed))
        self._time, self.backlog = 0.0, lambda: 0

    def _play(self, visits, rng):
        def pictures(frames):
            return [frame.images for frame in frames]

        walks = [pictures(STAGE.film(STAGE.walker(who, 100))) for who in (*PEOPLE.values(), STRANGER)]
        empty, moved = pictures(STAGE.background(5)), pictures(Corridor(fps=10, knocked_deg=6).background(5))
        seen = {"frozen": empty[:1], "moved": moved, "covered": [(empty[0][0] * 0,)]}
        for _ in range(visits):
            yield from islice(cycle(empty), 12)
            walk = rng.choice(walks)
            if rng.randrange(CAMERA_FAULT_EVERY):
                yield from walk
                continue
            yield from walk[: rng.randrange(18, len(walk))]
            match rng.choice([*seen, "stalled", "unplugged"]):
                case "stalled":
                    time.sleep(1.8)
                    self._time += 3
                case "unplugged":
                    self._time += 3
                    yield None
                case fault:
                    yield from islice(cycle(seen[fault]), 30)
        for images in cycle(empty):
            time.sleep(0.05)
            yield images

    def read(self, timeout):
        if (images := next(self._frames)) is None:
            raise CameraFault("unplugged")
        while self.backlog() > 40:
            time.sleep(0.004)
        self._time = max(self._time + 1 / STAGE.fps, time.monotonic())
        return Frame(self._time, images)

    def close(self):
        pass


def driver(table, folder, rig):
    from gaitway.daemon import capture

    camera, start = HurriedCamera(**table), capture.Capture.__init__

    def watched(self, *arguments):
        start(self, *arguments)
        camera.backlog = self._frames.qsize

    capture.BACKLOG_S, capture.Capture.__init__ = 10, watched
    return lambda: camera


def usage(pid):
    """Megabytes, descriptors and threads. The daemon is not dumpable, so only root may list the second."""
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    # The libraries' pages are left out: the kernel may drop them at any time, which would hide a leak.
    kilobytes = sum(int(status[field].split()[0]) for field in ("RssAnon", "RssShmem", "VmSwap"))
    descriptors = Path(f"/proc/{pid}/fd")
    count = len(list(descriptors.iterdir())) if os.geteuid() == 0 else descriptors.stat().st_size
    return kilobytes / 1024, count, int(status["Threads"])


def inject(fault, unit, broker, wire, rng):
    model, pid = unit.folder / "model.zip", unit.process.pid
    match fault:
        case "broker restart":
            broker.stop()
            time.sleep(rng.uniform(0, 2))
            broker.start()
        case "stalled connection":
            wire.stalled = True
            time.sleep(rng.uniform(2.6, 4))
            wire.stalled = False
        case "full disk":
            limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
            time.sleep(1)
            resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        case "damaged, then new model":
            manifest, graphs = unpack(model.read_bytes(), model)
            model.write_bytes(b"PK")
            time.sleep(0.6)
            model.write_bytes(pack(msgspec.structs.replace(manifest, measured={"n": rng.random()}), graphs))
        case "reload":
            unit.process.send_signal(signal.SIGHUP)


class Tally:
    def __init__(self, heard):
        self.heard, self.visits, self.names, self.late = heard, {}, {}, 0
        self.health = {}

    def update(self):
        batch = self.heard.messages[:]
        del self.heard.messages[: len(batch)]
        for message in batch:
            event = message.value
            if message.topic.endswith("/visit"):
                self.visits[event["visit"]] = event
            elif message.topic.endswith("/identity"):
                self.names[event["visit"]] = event["person"]
                self.late += message.arrived > datetime.fromisoformat(event["expires"]).timestamp()
            elif message.topic.endswith("/health"):
                self.health = event
        return len(self.visits)


def soak(folder, visits, seed):
    from gaitway_trainer.training import train

    write_site(folder / "site", STAGE, PEOPLE)
    train([folder / "site"], folder / "model.zip")
    rng, faults, samples = random.Random(seed), Counter(), []
    kinds = ["broker restart", "stalled connection", "full disk", "damaged, then new model", "reload"]
    with Broker(folder / "broker") as broker, closing(Wire(broker.port)) as wire:
        camera = {"driver": "soak", "visits": visits, "seed": seed}
        unit = RunningUnit(folder, site="site", camera=camera, mqtt={"port": wire.port}, home_assistant={})
        tally = Tally(broker.subscribe())
        unit.start(command=(sys.executable, "-m", __spec__.name))
        try:
            wait_until(tally.update, 600)
            began = progressed = time.monotonic()
            done = 0
            while done < visits and time.monotonic() - progressed < 60:
                time.sleep(rng.uniform(0.5, 1.5) * SYSTEM_FAULT_EVERY_S)
                progressed, done = time.monotonic() if tally.update() > done else progressed, len(tally.visits)
                samples.append((done, *usage(unit.process.pid)))
                print("{:6} visits {:7.1f} MB {:3} descriptors {:3} threads".format(*samples[-1]), file=sys.stderr)
                faults[fault := rng.choice(kinds)] += 1
                inject(fault, unit, broker, wire, rng)
            assert unit.stop() == 0
        finally:
            unit.kill()
    return report(tally, visits, faults, samples, time.monotonic() - began)


def report(tally, visits, faults, samples, seconds):
    settled = [sample for sample in samples if sample[0] >= SETTLING * visits]
    _, memory, descriptors, threads = zip(*settled, strict=True)
    third = max(len(settled) // 3, 1)
    records = tally.visits.values()
    print(f"{len(records)} visits in {seconds:.0f} s: {dict(Counter(record['reason'] for record in records))}")
    print(f"injected {dict(faults)}; the unit counted {tally.health['errors']}")
    print(f"{len(tally.names)} names heard, {tally.late} late")
    print(f"memory {min(memory):.1f} to {max(memory):.1f} MB; descriptors {set(descriptors)}; threads {set(threads)}")
    checks = {
        "every visit has one record": len(records) == visits and tally.health["lost_visits"] == 0,
        "no name was late": tally.names and not tally.late,
        "each name is its record's": all(tally.visits[visit]["person"] == who for visit, who in tally.names.items()),
        "memory is within 5%": max(memory) <= 1.05 * min(memory),
        "descriptors are flat": statistics.median(descriptors[-third:]) <= max(descriptors[:third]),
        "threads are flat": max(threads[-third:]) <= max(threads[:third]),
    }
    for check, holds in checks.items():
        print("ok    " if holds else "FAILED", check)
    return all(checks.values())


if __name__ == "__main__":
    if sys.argv[1:2] == ["run"]:
        from gaitway.daemon.__main__ import main

        DRIVERS["soak"] = "__main__:driver"
        main(Path(sys.argv[-1]))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--visits", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not soak(Path(scratch), options.visits, options.seed))
