"""The frontal paper's Table 1 on a site from the corpus renderer, and what its methods do at a door.

python -m tests.benchmarks.paper_corridor SITE
"""

import argparse
import csv
import subprocess
import sys
import tempfile
from pathlib import Path

from gaitway_trainer.evaluation import evaluate
from gaitway_trainer.evaluation.results import OVERALL
from gaitway_trainer.evaluation.tables import both
from gaitway_trainer.training import train
from gaitway_trainer.training.summary import expected_error
from tests.fixtures.outside import SHARED

METHODS = "gei", "geni", "gde", "pgde", "dgde", "pdgde", "fgde"
CONDITIONS = "normal", "slow", "fast", "bags", "ball"


def truth(site):
    with (site / "truth.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def lay_out(site, copy):
    """The paper's six walks of each person: their first enrolled one, and their same-day probes."""
    places = {copy / part: site / part for part in ("calibration", "background")}
    for person in (site / "enrol").iterdir():
        places[copy / "enrol" / person.name / "0-normal"] = min(person.iterdir())
    for row in truth(site):
        if row["day"] == "same":
            name = f"{CONDITIONS.index(row['condition']) + 1}-{row['condition']}"
            places[copy / "enrol" / row["person"] / name] = site / "probe" / row["walk"]
    for link, target in places.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target.resolve())


def print_ranks(key, rows):
    print(f"\n|{key}|{'|'.join(label.title() for label in (*CONDITIONS, OVERALL))}|\n{'|---' * 7}|")
    for name, ranks in rows.items():
        print(f"|{name}|{'|'.join(both(ranks[label]) for label in (*CONDITIONS, OVERALL))}|", flush=True)


def table_1(site, scratch):
    lay_out(site, scratch / "six-walks")
    results = evaluate(scratch / "six-walks", METHODS, cached=False).methods
    print("Walks left out of the table:", *results[-1].enrolment.skipped or ["none"], sep="\n  ")
    print_ranks("Method", {result.method: result.one_walk for result in results})
    print_ranks("p", results[-1].sweep)


def at_a_door(site, scratch, method, days):
    """Trained on the four enrolment walks, and scored on the probes of these days."""
    model, events = scratch / "model.zip", scratch / "events.jsonl"
    print(f"\n{method}", *expected_error(train([site], model, method, cached=False).manifest), sep="\n", flush=True)
    probes = [site / "probe" / row["walk"] for row in truth(site) if row["day"] in days]
    with events.open("w") as file:
        gaitway = Path(sys.executable).with_name("gaitway")
        subprocess.run([gaitway, "identify", site, *probes, "--model", model, "--explain"], stdout=file, check=True)
    scores = subprocess.check_output([sys.executable, SHARED / "corpus/score.py", site, events], text=True)
    print(*(line for line in scores.splitlines() if line.startswith((" ", *days))), sep="\n", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path, help="made by `render.py tof`")
    site = parser.parse_args().site
    if not SHARED.is_dir():
        sys.exit("skipped: ../shared, with the corpus scorer, is absent")
    with tempfile.TemporaryDirectory() as scratch:
        at_a_door(site, Path(scratch), "fgde", ("same", "stranger"))
        table_1(site, Path(scratch))
        at_a_door(site, Path(scratch), "gei", ("same",))
