from itertools import combinations

import numpy as np
import pytest

from gaitway.methods.energy import FGDE, fuse
from gaitway.model import open_graph
from gaitway_trainer.fitting import energy
from gaitway_trainer.fitting.base import Example


def examples(people, sections=8):
    rng = np.random.default_rng(people)
    scale = rng.uniform(0.5, 2, (sections, 1))
    return [Example(f"p{n}", "", [(rng.random((sections, 50)) * scale).astype(np.float32)]) for n in range(people)]


def test_weights_follow_the_papers_equations():
    templates = energy.templates_of(examples(7))
    apart = sum(np.abs(a - b).sum(axis=1) for a, b in combinations(templates, 2))
    expected = (apart / apart.sum()) ** 2.5
    np.testing.assert_allclose(energy.weights(templates, 2.5), expected / expected.sum(), rtol=1e-5)


def test_one_person_gives_equal_weights():
    np.testing.assert_allclose(energy.weights(energy.templates_of(examples(1)), 2.5), 1 / 8)


@pytest.mark.parametrize("people", [1, 2, 3, 4])
@pytest.mark.parametrize("sections", [1, 8])
def test_the_graph_gives_the_weighted_sum_of_section_distances(people, sections):
    gallery = examples(people, sections)
    fit, probe = energy.fit(gallery[::-1], "corridor"), gallery[-1].looks[0] + np.float32(0.1)
    weights = list(fit.settings["weights"].values())
    expected = [np.abs(example.looks[0] - probe).mean(axis=1) @ weights for example in gallery]
    graphs = {name: open_graph(graph) for name, graph in fit.export().items()}
    for match in (fit.match(probe), FGDE.match(graphs, fit.settings, probe)):
        np.testing.assert_allclose(np.exp(-match.scores), expected, atol=2e-4)
        assert match.scores.argmax() == people - 1 and match.evidence == match.scores.max()


def test_a_walk_that_is_nearly_as_close_to_several_people_counts_for_less():
    settings, far = {"weights": {"whole": 1.0}}, [0.9] * 8
    alone, crowded = (fuse(np.array([0.2, *rivals, *far])[:, None], settings) for rivals in ([0.9] * 3, [0.21] * 3))
    assert alone.scores[0] == crowded.scores[0] and alone.evidence > crowded.evidence + 2
