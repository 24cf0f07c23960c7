"""The room paper's experiments, on a site's enrolled walks."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.table import Table
from rich.text import Text

from gaitway.errors import BadInput
from gaitway.methods.angles import CYCLE_SAMPLES, LEVELS, SAMPLE_S, VOTE_S, angle_count
from gaitway.site import Site
from gaitway_trainer.evaluation.multiview.protocol import (
    Outcome,
    Trajectory,
    average,
    folds,
    mean_rate,
    trajectories_of,
    trial,
)
from gaitway_trainer.evaluation.multiview.walks import VOXELS_M, Carving, carvings_for, describe_walks
from gaitway_trainer.evaluation.tables import table
from gaitway_trainer.training.enrolment import read_enrolment
from gaitway_trainer.training.extraction import progress

REDUCTIONS = {False: "PCA", True: "PCA+LDA"}
VOTE = round(VOTE_S / SAMPLE_S)
WINDOWS = 1, 5, 10, 20, 30, VOTE
PICTURES = ".png", ".svg", ".pdf"


@dataclass(frozen=True)
class Experiments:
    trajectories: list[Trajectory]
    cameras: int
    folds: dict[tuple[Carving, int], dict[bool, list[Outcome]]]  # by carving and levels, then by whether LDA is used
    straight_to_curved: Outcome

    @property
    def usual(self) -> dict[bool, list[Outcome]]:
        return self.folds[Carving(), LEVELS]

    def by_cameras(self) -> dict[int, list[Outcome]]:
        fewer = {carving.cameras: found[True] for (carving, _), found in self.folds.items() if carving.cameras}
        return fewer | {self.cameras: self.usual[True]}


def run_experiments(site: Path, masks: bool = False) -> Experiments:
    rig = Site(site).rig
    walks = describe_walks(list(read_enrolment([site], ["angles"], masks)["angles"].used), masks)
    trajectories = trajectories_of(walks)
    plan = {(Carving(), levels): [False, True] for levels in range(1, LEVELS + 1)}
    for carving in carvings_for(rig):
        for levels in [carving.levels] if carving.cameras else [carving.levels - 1, carving.levels]:
            plan.setdefault((carving, levels), [True])
    results = {key: folds(trajectories, *key, plan[key]) for key in progress(plan, "Running experiments", len(plan))}
    straight, curved = ([each for each in walks if each.curved == kind] for kind in (False, True))
    return Experiments(
        trajectories, len(rig.cameras), results, trial(straight, curved, Carving(), LEVELS, [True])[True]
    )


def multiview_tables(site: Path, masks: bool = False, curves: Path | None = None) -> list[Table]:
    """There are none for one person, whom no classifier can get wrong."""
    if curves and (curves.suffix.lower() not in PICTURES or not curves.parent.is_dir()):
        raise BadInput(curves, f"name a file in a folder that exists, ending in {', '.join(PICTURES)}")
    if len({walk.person for walk in Site(site).walks()}) < 2:
        return []
    found = run_experiments(site, masks)
    if curves:
        draw_curves(found, curves)
    return [
        by_trajectory(found),
        to_curved(found),
        by_levels(found),
        by_voxel(found),
        by_window(found),
        by_cameras(found),
    ]


def by_trajectory(found: Experiments) -> Table:
    names = [f"{each.name}{' (curved)' * each.curved}" for each in found.trajectories]
    made = table("Windows classified rightly (%, normalised by person): each trajectory left out", "", *names, "Mean")
    for lda, outcomes in found.usual.items():
        for window in (1, VOTE):
            rates = [*(outcome.rate(window) for outcome in outcomes), mean_rate(outcomes, window)]
            add(made, f"{REDUCTIONS[lda]}, W = {window}", rates)
    return made


def to_curved(found: Experiments) -> Table:
    made = table("Trained on straight paths, tested on curved", "", "W = 1", f"W = {VOTE}")
    outcome = found.straight_to_curved
    add(made, f"{len(outcome.walks)} curved walks", [outcome.rate(1), outcome.rate(VOTE)])
    return made


def by_levels(found: Experiments) -> Table:
    made = table("Levels (W = 1)", "l", *REDUCTIONS.values(), "Features", *(f"After {n}" for n in REDUCTIONS.values()))
    for levels in range(1, LEVELS + 1):
        both = found.folds[Carving(), levels].values()
        sizes = [angle_count(levels) * CYCLE_SAMPLES, *(average([fold.features for fold in each]) for each in both)]
        add(made, str(levels), list(map(mean_rate, both)), *("–" if np.isnan(n) else f"{n:.0f}" for n in sizes))
    return made


def by_voxel(found: Experiments) -> Table:
    made = table("Voxel size (PCA+LDA, W = 1)", "Voxel", "Correct")
    for carving in map(Carving, VOXELS_M):
        for levels in (carving.levels - 1, carving.levels):
            add(made, f"{carving.voxel} m, l = {levels}", [mean_rate(found.folds[carving, levels][True])])
    return made


def by_window(found: Experiments) -> Table:
    made = table("Voting window", "W", *REDUCTIONS.values())
    for window in WINDOWS:
        add(made, f"{window} ({window * SAMPLE_S:.2f} s)", [mean_rate(each, window) for each in found.usual.values()])
    return made


def by_cameras(found: Experiments) -> Table:
    made = table("Number of cameras (PCA+LDA)", "Cameras", "W = 1", f"W = {VOTE}")
    for count, outcomes in found.by_cameras().items():
        add(made, str(count), [mean_rate(outcomes, 1), mean_rate(outcomes, VOTE)])
    return made


def add(made: Table, name: str, rates: Sequence[float], *more: str) -> None:
    made.add_row(Text(name), *("–" if np.isnan(rate) else f"{100 * rate:.2f}" for rate in rates), *more)


def draw_curves(found: Experiments, path: Path) -> None:
    """The paper's figures 9 to 11."""
    from matplotlib.figure import Figure

    figure = Figure((10, 4), layout="constrained")
    voting, cameras = figure.subplots(1, 2, sharey=True)
    windows = np.arange(1, VOTE + 1)
    for lda, outcomes in found.usual.items():
        voting.plot(windows * SAMPLE_S, [100 * mean_rate(outcomes, int(w)) for w in windows], label=REDUCTIONS[lda])
    counts = found.by_cameras()
    for window in (1, VOTE):
        rates = [100 * mean_rate(outcomes, window) for outcomes in counts.values()]
        cameras.plot(list(counts), rates, "o-", label=f"W = {window}")
    voting.set(xlabel="Voting window (s)", ylabel="Windows classified rightly (%)")
    cameras.set(xlabel="Cameras", xticks=list(counts))
    for axes in (voting, cameras):
        axes.legend()
        axes.grid(alpha=0.3)
    try:
        figure.savefig(path)
    except OSError as error:
        raise BadInput(path, f"the curves cannot be written: {error.strerror}") from error
