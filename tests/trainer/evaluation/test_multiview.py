import numpy as np
import pytest

from gaitway.errors import BadInput
from gaitway.simulator import Room, write_film, write_site
from gaitway_trainer.evaluation.multiview import multiview_tables
from gaitway_trainer.evaluation.multiview.protocol import Outcome, majorities


def test_a_vote_outlasts_a_stray_label():
    labels = np.array([0, 0, 1, 0, 0])
    assert majorities(labels, 3).tolist() == [0, 0, 0]
    assert majorities(labels, 40).tolist() == [0]
    outcome = Outcome([(0, labels), (1, np.array([1]))], 1)
    assert (outcome.rate(1), outcome.rate(3)) == (0.9, 1)


def test_the_experiments_print_and_draw(tmp_path):
    stage, site = Room(masks=True, fps=10), tmp_path / "site"
    write_site(site, stage, {}, walks=0)
    for person in (1, 2):
        for n, (name, bend) in enumerate([("1-[a]", 0), ("2-b", 0), ("3-c", 1.3)]):
            write_film(site / f"enrol/p{person}" / name, stage, stage.walker(person, n, path=stage.path(n, bend)))
    trajectories, curved, levels, voxels, _, cameras = multiview_tables(site, curves=tmp_path / "curves.png")
    assert [str(column.header) for column in trajectories.columns[1:]] == ["1-[a]", "2-b", "3-c (curved)", "Mean"]
    assert float(list(trajectories.columns[-1].cells)[-1]) > 75  # chance is 50
    assert str(next(curved.columns[0].cells)) == "2 curved walks"
    assert list(levels.columns[3].cells) == ["20", "80", "220", "520", "1140", "2400"]
    assert "–" not in [*voxels.columns[1].cells, *cameras.columns[1].cells]
    assert list(map(str, cameras.columns[0].cells)) == ["3", "4"]
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_name_for_the_curves_is_refused_before_the_work(tmp_path):
    with pytest.raises(BadInput, match="png"):
        multiview_tables(tmp_path, curves=tmp_path / "curves.doc")
