"""The table of ratios in docs/speed.md, on one core, from rendered people.

python -m tests.benchmarks.speed WORK_FOLDER [--seed 108] [--walks 12] [--kinds corridor room]

Open3D joins in if it is installed.
"""

import argparse
import os
from collections import defaultdict
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from gaitway.model import Model
from gaitway.site import Site
from gaitway_trainer.training import train
from tests.benchmarks.rendered import rendered_site
from tests.benchmarks.speed.frames import frame_costs
from tests.benchmarks.speed.processes import daemon_costs, identify_costs, start_times


def ratio(seconds, against):
    return f"{seconds / against:.3g}× ({1000 * seconds:.3g} and {1000 * against:.3g} ms)"


def measure(folder, model, walks):
    site, probes = Site(folder), sorted((folder / "probe").iterdir())
    recordings, many = (probes[:: len(probes) // count][:count] for count in (walks + 1, 5 * walks))
    costs = frame_costs(site, Model.load(model), recordings)
    yield "`identify` against reading alone", ratio(*identify_costs(folder, model, many))
    ours, reading, megabytes, dropped = daemon_costs(folder, model, recordings[: walks // 2], site.rig.fps)
    yield "The daemon against reading alone, both at the cameras' pace", ratio(ours, reading)
    yield "The pipeline against reading", ratio(costs["gaitway"], costs["reading"])
    yield "Stock against the pipeline", ratio(costs["stock"], costs["gaitway"])
    for peer, name in {"dense": "The dense numba table", "open3d": "Open3D"}.items():
        if peer in costs:
            yield f"{name} against carving", ratio(costs[peer], costs["carving"])
    yield "An empty scene against a walker", ratio(costs["empty"], costs["gaitway"])
    yield "The daemon's peak memory", f"{megabytes:.0f} MB"
    yield "Frames that it dropped", dropped
    online, imported = start_times(folder, model)
    yield "A warm start against importing", f"{online / imported:.3g}× ({online:.2f} and {imported:.2f} s)"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="rendered sites are kept here")
    parser.add_argument("--seed", type=int, default=108)
    parser.add_argument("--walks", type=int, default=12)
    parser.add_argument("--kinds", nargs="+", default=["corridor", "room"])
    options, rows = parser.parse_args(), defaultdict(dict)
    sites = {kind: rendered_site(options.work.resolve(), kind, options.seed) for kind in options.kinds}
    for site in sites.values():
        train([site], site.with_suffix(".zip"))
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # which its children inherit
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for kind, site in sites.items():
        for name, figure in measure(site, site.with_suffix(".zip"), options.walks):
            rows[name][kind] = figure
    print(f"|Measure|{'|'.join(kind.title() for kind in sites)}|\n{'|---' * (len(sites) + 1)}|")
    for name, figures in rows.items():
        print(f"|{name}|{'|'.join(str(figures.get(kind, '')) for kind in sites)}|")


if __name__ == "__main__":
    main()
