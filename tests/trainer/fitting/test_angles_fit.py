import numpy as np
import pytest
from sklearn.decomposition import PCA

from gaitway.methods.angles import ANGLES, signatures
from gaitway.model import open_graph
from gaitway_trainer.fitting.angles import fit
from gaitway_trainer.fitting.angles.classifier import Components, by_class
from gaitway_trainer.fitting.base import Example


def walk(person, take, length=45, angles=26):
    """A person's own levels and swings, at any phase."""
    (level, swing), rng = (
        np.random.default_rng(person).uniform(0.1, 0.3, (2, angles)),
        np.random.default_rng([person, take]),
    )
    phase = np.arange(length)[:, None] * 2 * np.pi / 10 + rng.uniform(0, 7)
    return np.float32(abs(level + swing * np.sin(phase) ** 2 + rng.normal(0, 0.03, (length, angles))))


@pytest.mark.parametrize("people", [1, 2, 3, 4])
def test_small_galleries_run_in_onnx_as_fitted_and_keep_strangers_off(people):
    fitted = fit([Example(f"p{n}", "", [walk(n, take)]) for n in range(people) for take in range(4)], "room")
    graphs = {name: open_graph(data) for name, data in fitted.export().items()}
    probes = [walk(n, 9) for n in range(people + 5)]
    ran = [ANGLES.match(graphs, fitted.settings, probe) for probe in probes]
    for match, probe in zip(ran, probes, strict=True):
        assert np.append(*match) == pytest.approx(np.append(*fitted.match(probe)), abs=1e-3)
    assert [match.scores.argmax() for match in ran[:people]] == list(range(people))
    assert min(match.evidence for match in ran[:people]) > max(match.evidence for match in ran[people:])


def test_one_short_walk_each_is_enough_to_fit():
    fitted = fit([Example(f"p{n}", "", [walk(n, 0, 20)]) for n in range(2)], "room")
    assert fitted.match(walk(1, 0, 20)).scores.argmax() == 1


@pytest.mark.parametrize("angles", [4, 26])  # more signatures than features, and fewer
def test_components_agree_with_scikit_learn(angles):
    walks = [walk(n, 0, angles=angles) for n in range(6)]
    ours, theirs = Components(walks, np.arange(6)).rows, PCA(0.95).fit_transform(np.vstack([*map(signatures, walks)]))
    assert ours.shape == theirs.shape
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=0.02)  # whatever the axes' signs


def test_each_person_counts_once_however_many_windows_they_give():
    assert by_class(np.array([1, 1, 1, 0]), np.array([0, 0, 0, 1])) == 0.5
