"""Times the commands that a manager waits for: `python -m tests.benchmarks.retraining [--people N...] [--units N]`.

It adds one person to a simulated corridor whose features are cached, pushes the model to real `gaitway run` processes
through Mosquitto, and then erases that person.
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

from joblib import Parallel, delayed

from gaitway.methods import DEFAULT
from gaitway.simulator import Corridor, write_film, write_site
from tests.fixtures.broker import Broker
from tests.fixtures.field import run
from tests.fixtures.unit import RunningUnit

STARTING_S = 600


def enrol(site, seed):
    stage = Corridor()
    for walk in range(1, 5):
        write_film(site / "enrol" / f"p{seed}" / f"{walk}-normal", stage, stage.walker(seed, walk))


def timed(what, *arguments):
    def clocks():
        return time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, done = clocks(), run("gaitway-trainer", *arguments)
    wall, cpu = (after - start for after, start in zip(clocks(), before, strict=True))
    assert done.returncode == 0, done.stdout + done.stderr
    print(f"|{what}|{wall:.1f}|{cpu:.1f}|", flush=True)
    return done.stdout


def measure(folder, broker, units, people, method):
    site, model, fleet = write_site(folder / "site", Corridor(), {}), folder / "model.zip", folder / "fleet"
    Parallel(n_jobs=-1)(delayed(enrol)(site, 1000 + n) for n in range(people))
    print("|Command|Seconds|CPU seconds|\n|---|---|---|")
    timed(f"`train`, {people} people, nothing cached", "train", site, "--out", model, "--method", method)
    enrol(site, 1000 + people)
    timed(f"`train`, adding one to {people}", "train", site, "--out", model, "--method", method)
    timed("`evaluate --report`", "evaluate", site, "--method", method, "--report", folder / "report.html")

    run("gaitway-trainer", "keys", fleet)
    (fleet / "fleet.toml").write_text(f"[mqtt]\nport = {broker.port}\n")
    heard = broker.subscribe("gaitway/#")
    for unit in units:
        write_site(unit.folder / "site", Corridor(), {})
        unit.configure(site="site", mqtt={"port": broker.port}, field={"key": fleet / "unit.key"})
        unit.start()
        heard.wait(f"{unit.folder.name}/health", lambda health: health["field"], timeout=STARTING_S)
    pushing = f"`push` of {model.stat().st_size / 1e6:.1f} MB, until {len(units)} units use it"
    assert timed(pushing, "push", model, fleet, "--wait", STARTING_S).count(": in use") == len(units)
    timed(f"`forget`, one of {people + 1}", "forget", site, f"p{1000 + people}", "--model", model, "--yes")
    assert timed("`push` of that model", "push", model, fleet, "--wait", STARTING_S).count(": in use") == len(units)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, nargs="+", default=[5, 50, 500])
    parser.add_argument("--units", type=int, default=4)
    parser.add_argument("--method", default=DEFAULT)
    options = parser.parse_args()
    for people in options.people:
        with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "broker")) as broker:
            units = [RunningUnit(Path(folder, f"door-{n}"), unit=f"door-{n}") for n in range(options.units)]
            try:
                measure(Path(folder), broker, units, people, options.method)
            finally:
                for unit in units:
                    unit.kill()


if __name__ == "__main__":
    main()
