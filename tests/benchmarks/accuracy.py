"""Every accuracy table in docs/methods.md, from rendered people.

python -m tests.benchmarks.accuracy WORK_FOLDER [--seeds 107 108] [--kinds corridor room]
"""

import argparse
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path

import numpy as np

from gaitway.model import Model
from gaitway.pipeline.decision import get_top_candidate, select_candidate
from gaitway.site import Site
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.training import fit_model
from gaitway_trainer.training.enrolment import read_enrolment
from tests.benchmarks.rendered import play_all, rendered_site, score, table_of

METHODS = {"corridor": ["metric", "fgde", "gei"], "room": ["metric", "angles"]}
SEEDS = [107, 108]  # constants were chosen on lower ones
DOORS = [
    "--height 2.5 --offset 0.6 --width 200 --fps 15",
    "--height 2.2 --offset -0.4 --width 128 --fps 25",
]
CUTS = {"corridor": [None, 5.0, 4.5, 4.0, 3.5], "room": [None, 3.0, 2.5, 2.0]}
FEW, DRAWS = (1, 2, 4), 8
CONFIDENCES = [0, 0.1, 0.5, 0.9, 0.95, 0.99, 1]


class Tallies:
    """Counts of hits and trials in the cells of several tables, summed over the seeds."""

    def __init__(self):
        self.tables = defaultdict(lambda: defaultdict(lambda: defaultdict(lambda: np.zeros(2))))

    def add(self, table, row, column, hits, trials=1):
        self.tables[table][row][column] += hits, trials

    def print(self):
        for title, rows in self.tables.items():
            columns = list(dict.fromkeys(column for cells in rows.values() for column in cells))
            print(f"\n{title}\n\n||{'|'.join(columns)}|\n{'|---' * (len(columns) + 1)}|")
            for row, cells in rows.items():
                print(f"|{row}|{'|'.join(cell(column, *cells[column]) for column in columns)}|")


def cell(column, hits, trials):
    if not trials:
        return ""
    counted = f" ({hits:.0f}/{trials:.0f})" if column.startswith(("Strangers", "Wrong", "Right")) else ""
    return f"{100 * hits / trials:.1f}{counted}"


def trained(site, kind, methods, work):
    models = {}
    for method, enrolment in read_enrolment([site], methods, False, True).items():
        models[method] = work / f"{site.name}-{method}.zip"
        models[method].write_bytes(fit_model(enrolment.examples, kind, method, site=site).data)
    return models


def tally_scores(tallies, row, site, events):
    scores = score(site, events)

    def add(table, row, column, group, measure):
        tallies.add(table, row, column, scores[group][measure] * scores[group]["walks"] / 100, scores[group]["walks"])

    for day in ("same", "other"):
        add("Accuracy", row, f"{day.capitalize()} day: rank-1", day, "rank1")
        add("Accuracy", row, f"{day.capitalize()} day: named", day, "named")
    add("Accuracy", row, "Strangers named", "stranger", "misnamed")
    for day in ("same", "other"):
        add("Accuracy", row, "Wrong names", day, "misnamed")
    covariates = sorted((group for group in scores if "/" in group), key=lambda group: not group.startswith("same"))
    for group, measure in product(covariates, ("rank1", "named")):
        add("By covariate", f"{row}: {measure}", group, group, measure)
    for event in events if row.endswith("`metric`") else ():
        if "distance_m" in event:
            tallies.add("Distance", row, "Names from 1.2 m or more", event["distance_m"] >= 1.2)


def tally_company(tallies, kind, site, events):
    """The visit that begins first is the leader's. Where both begin together, either may be."""
    for scene in table_of(site / "scenes.csv"):
        mine = [event for event in events if Path(event["recording"]).name == scene["walk"]]
        people = scene["people"].split()
        names = [event for event in mine if event["event"] == "identity"]
        named, row = [event["person"] for event in names], f"{kind.capitalize()}, {scene['scene']}"
        if people[0] != "stranger" and scene["scene"] != "leave":
            tallies.add("Company", row, "Leader named", people[0] in named)
        if len(people) > 1:
            told = [event for event in mine if event["event"] in ("identity", "visit")]
            tallies.add("Company", row, "`others` shows the companion", all(event["others"] for event in told))
        visits = [event for event in mine if event["event"] == "visit"]
        tallies.add("Company", row, "One visit each", len(visits) == len(people))
        wrong = not set(named) <= set(people)
        if scene["scene"] == "follow":
            wrong |= people[0] == "stranger" and bool(named)
            wrong |= named not in ([], people[:1], people)
        wrong |= any(visit["person"] and visit["direction"] == "away" for visit in visits)
        wrong |= scene["scene"] == "pass" and kind == "corridor" and people[1] in named
        tallies.add("Company", row, "Wrong, swapped or forbidden names", wrong)


def decision(model, features):
    """The name that a lone walker would get, and the match at their best look."""
    matches = [match for look in features.looks if (match := model.match(look))]
    candidates = [get_top_candidate(match, model.people) for match in matches]
    if accepted := select_candidate(candidates, model.manifest.threshold):
        return accepted.person, matches[candidates.index(accepted)]
    return None, max(matches, key=lambda match: match.evidence, default=None)


def tally_looks(tallies, table, row, model, truth, looks):
    for walk, seen in zip(truth, looks, strict=True):
        name, _ = decision(model, seen)
        if walk["person"] in model.people:
            tallies.add(table, row, f"{walk['day'].capitalize()} day: named", name == walk["person"])
            tallies.add(table, row, "Wrong names", name not in (None, walk["person"]))
        elif walk["day"] == "stranger":
            tallies.add(table, row, "Strangers named", name is not None)


def tally_confidence(tallies, model, truth, looks):
    best = [(walk, match) for walk, seen in zip(truth, looks, strict=True) if (match := decision(model, seen)[1])]
    for (low, high), (walk, match) in product(pairwise(CONFIDENCES), best):
        if low < (confidence := model.confidence(match.evidence)) <= high:
            row = f"{low} to {high}"
            tallies.add("Confidence", row, "Mean confidence", confidence)
            tallies.add("Confidence", row, "Right", model.people[match.scores.argmax()] == walk["person"])


def measure(tallies, work, kind, seed, door):
    title, site = kind.capitalize(), rendered_site(work, kind, seed)
    days = rendered_site(work, kind, seed, "days", "--days", "--enrol-only")
    models = {f"{title}, `{method}`": path for method, path in trained(site, kind, METHODS[kind], work).items()}
    one_day = dict(models)
    models |= {f"{title}, four outfits, `{m}`": p for m, p in trained(days, kind, METHODS[kind][:2], work).items()}
    truth, metric = table_of(site / "truth.csv"), models[f"{title}, `metric`"]

    events, looks = play_all(site, [site / "probe" / walk["walk"] for walk in truth], models, CUTS[kind])
    for row in models:
        tally_scores(tallies, row, site, events[row])
    tally_confidence(tallies, Model.load(metric), truth, looks[None])
    events, _ = play_all(site, sorted((site / "scenes").iterdir()), {"metric": metric})
    tally_company(tallies, kind, site, events["metric"])

    walks = Site(site).walks()
    _, enrolled = play_all(site, [walk.folder for walk in walks], {}, CUTS[kind])

    def fitted(cut, people):
        found = [(walk, seen) for walk, seen in zip(walks, enrolled[cut], strict=True) if walk.person in people]
        examples = [Example(walk.person, walk.label, seen.looks, seen.changes) for walk, seen in found if seen.looks]
        return Model(fit_model(examples, kind, "metric", site=site).data)

    everyone, rng = sorted({walk.person for walk in walks}), np.random.default_rng(seed)
    for cut in CUTS[kind]:
        row = f"{title}, {f'{cut} m' if cut else 'all'}"
        tally_looks(tallies, "Length of view", row, fitted(cut, everyone), truth, looks[cut])
    for count in np.repeat(FEW, DRAWS):
        model = fitted(None, rng.choice(everyone, count, replace=False))
        tally_looks(tallies, "Few people", f"{title}, {count}", model, truth, looks[None])

    if kind == "corridor":
        other = rendered_site(work, kind, seed, "door", *door.split())
        models = {row.replace(title, "Another door"): path for row, path in list(one_day.items())[:2]}
        events, _ = play_all(other, sorted((other / "probe").iterdir()), models)
        for row in models:
            tally_scores(tallies, row, other, events[row])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="rendered sites are kept here: about 10 GB for each seed")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--kinds", nargs="+", choices=METHODS, default=list(METHODS))
    options, tallies = parser.parse_args(), Tallies()
    for kind in options.kinds:
        for seed in options.seeds:
            measure(tallies, options.work, kind, seed, DOORS[seed % len(DOORS)])
    tallies.print()


if __name__ == "__main__":
    main()
