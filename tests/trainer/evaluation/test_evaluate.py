import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from gaitway.errors import BadInput
from gaitway.pipeline.decision import TopCandidate
from gaitway_trainer.evaluation import evaluate, unseen_strangers
from gaitway_trainer.evaluation.ranking import one_walk, sweep
from gaitway_trainer.fitting import energy
from gaitway_trainer.fitting.base import Example
from gaitway_trainer.training.threshold import usual_threshold
from gaitway_trainer.training.trials import Attempt, Attempts, cross_validate


def walk(person, label, value):
    return Example(person, label, [np.full((8, 4), value, np.float32)])


def test_ranks_by_label_against_each_persons_first_normal_walk():
    # People stand on a line, 1 apart. Bags move a walk by 0.6, past one neighbour; a ball moves all of them to 0.
    moves = {"bags": lambda n: n + 0.6, "normal": lambda n: n, "ball": lambda n: 0}
    examples = [walk(f"p{n}", label, move(n)) for n in range(8) for label, move in moves.items()]
    found = one_walk(energy.FGDE, examples, "corridor")
    assert found == {"bags": ((1, 8), (8, 8)), "ball": ((1, 8), (5, 8)), "overall": ((2, 16), (13, 16))}
    assert sweep(examples)[2.5] == found


def test_a_greater_power_favours_the_section_that_parts_the_gallery():
    def two(person, label, first, rest):
        return Example(person, label, [np.array([[first]] + [[rest]] * 7, np.float32)])

    # The probe is a's in the first section, and b's in the other seven: a wins once 2 * 2 ** p > 7.
    found = sweep([two("a", "normal", 0, 0), two("b", "normal", 2, 1), two("a", "bags", 0, 1)])
    assert [power for power, ranks in found.items() if not ranks["bags"].first.hits] == [1.0, 1.5]


def test_no_trial_meets_a_fit_that_has_seen_it(monkeypatch):
    monkeypatch.setattr("gaitway.methods.energy.LEAD_WEIGHT", 0)  # so that the evidence shows the distance
    examples = [walk(f"p{n:02}", "", 10 * n + k) for n in range(20) for k in range(3)]
    trials = cross_validate(energy.FGDE, examples, "corridor")
    assert len(trials.strangers) == len(trials.members) == 60 and not any(each.right for each in trials.strangers)
    # Without the walk itself, the mean of the other two is 1.5, 0 and 1.5 away.
    distances = np.exp([-each.evidence for each in trials.members])
    assert sorted(distances) == pytest.approx([0] * 20 + [1.5] * 40, abs=1e-3)


def test_a_stranger_does_not_set_their_own_threshold():
    ordinary = [Attempt(f"p{n}", [TopCandidate("", evidence)]) for n, evidence in enumerate(np.linspace(0, 1, 30))]
    assert unseen_strangers(
        Attempts([*ordinary, Attempt("twin", [TopCandidate("", 3.0)])], []), partial(usual_threshold, rate=0.01)
    ) == (1, 31)


def test_the_command_prints_its_tables_and_writes_a_report(corridor_site, tmp_path):
    corridor_site.model("fgde")
    site, report = corridor_site.copy(tmp_path / "site"), tmp_path / "report.html"
    max((site / "enrol/ada").iterdir()).rename(site / "enrol/ada/9-[bold]")
    command = [Path(sys.executable).with_name("gaitway-trainer"), "evaluate", site, "--report", report]
    done = subprocess.run([*command, "--method", "fgde"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.split() for line in done.stdout.splitlines()]
    assert sum(row[:1] == ["fgde"] for row in rows) == 4 and sum(row[:1] == ["2.5"] for row in rows) == 1
    assert next(row for row in rows if row[:1] == ["fgde"])[-3:] == ["100.0", "/", "100.0"]
    assert "[bold]" in done.stdout and "0 of 16" in done.stdout and "<html" in report.read_text()


def test_one_walk_each_leaves_nothing_to_test_on(corridor_site, tmp_path):
    site = corridor_site.copy(tmp_path / "site")
    for person in (site / "enrol").iterdir():
        for folder in sorted(person.iterdir())[1:]:
            shutil.rmtree(folder)
    with pytest.raises(BadInput, match="nobody has two usable walks"):
        evaluate(site, ["fgde"])
