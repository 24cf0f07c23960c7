"""From the deciding frame to a subscriber, with the model of many people that `tests.benchmarks.crowd` keeps.

python -m tests.benchmarks.speed.latency MODEL [--walks 100]
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from gaitway.simulator import Corridor, write_film, write_site
from tests.benchmarks.crowd import FIRST_MEMBER
from tests.benchmarks.speed.processes import latencies

STAGE = Corridor(fps=30)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--walks", type=int, default=100)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        site = write_site(Path(folder), STAGE, {})
        walks = [write_film(site / str(n), STAGE, STAGE.walker(FIRST_MEMBER + n, 8)) for n in range(options.walks)]
        delays = 1000 * np.array(latencies(site, options.model.resolve(), walks))
    middle, high, worst = np.percentile(delays, [50, 99, 100])
    print(f"{len(delays)} names: median {middle:.1f} ms, 99th percentile {high:.1f}, worst {worst:.1f}")
    print(f"A frame period is {1000 / STAGE.fps:.1f} ms.")


if __name__ == "__main__":
    main()
