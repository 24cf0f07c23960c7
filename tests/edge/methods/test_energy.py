import numpy as np
import pytest
from scipy.fft import dctn

from gaitway.methods.energy import FGDE, GDE, GEI, PGDE
from gaitway.methods.energy.cycle import last_cycle, leg_gap, passings
from gaitway.methods.energy.images import COLUMN_M, COLUMNS, ROW_M, ROWS, TOP_M, block_dct, entropy, sections
from gaitway.pipeline.replay import collect_visits, extract_probe_features
from gaitway.simulator import Corridor, Person
from gaitway.vision import vision_for

STAGE = Corridor()


def seen(stage, actor, method):
    visit = collect_visits(stage.film(actor), vision_for(stage.rig, stage.background()), stage.rig.kind)[0]
    return extract_probe_features(visit.sightings, "corridor", method)


def image(method, person=1, stage=STAGE, **how):
    return seen(stage, stage.walker(person, **how), method)[-1].reshape(ROWS, COLUMNS)


def test_the_leg_gap_is_how_much_farther_the_left_leg_is():
    torso, left, right = (3.0, 0.5, 1.2), (3.25, 0.6, 0.3), (2.85, 0.4, 0.3)
    assert leg_gap(np.array([torso, left, right], np.float32), 1.8) == pytest.approx(0.4)
    assert np.isnan(leg_gap(np.array([torso, left], np.float32), 1.8))


@pytest.mark.parametrize("fps", [8, 15, 30, 60])
@pytest.mark.parametrize("period", [0.8, 1.1, 1.7])
def test_the_last_cycle_is_found_at_any_rate_and_pace(fps, period):
    times = np.arange(0, 3.3 * period, 1 / fps)
    gaps = 0.3 * np.sin(2 * np.pi * times / period) + np.random.default_rng(0).normal(0, 0.012, len(times))
    assert passings(list(times), list(gaps)) == pytest.approx(np.arange(1, 7) * period / 2, abs=0.03)
    cycle = times[last_cycle(list(times), list(gaps))]
    assert (cycle[0], cycle[-1]) == pytest.approx((2 * period, 3 * period), abs=1 / fps + 0.03)


def test_standing_and_one_step_make_no_cycle():
    times = list(np.arange(0, 4, 1 / 30))
    assert last_cycle(times, list(np.random.default_rng(0).normal(0, 0.012, len(times)))) is None
    assert last_cycle(times[:36], list(0.3 * np.sin(2 * np.pi * np.array(times[:36]) / 1.1))) is None


def test_a_cycle_does_not_span_frames_that_are_missing():
    times = np.arange(0, 4.1, 1 / 30)
    times = times[(times < 2.6) | (times > 3.7)]
    cycle = times[last_cycle(list(times), list(0.3 * np.sin(2 * np.pi * times)))]
    assert cycle[-1] < 2.6


def test_the_block_transform_is_the_orthonormal_dct():
    pixels = np.random.default_rng(0).random((ROWS, COLUMNS), np.float32)
    expected = dctn(pixels.reshape(8, 8, 5, 8), axes=(1, 3), norm="ortho").reshape(ROWS, COLUMNS)
    np.testing.assert_allclose(block_dct(pixels), expected, atol=1e-5)


def test_entropy_is_one_bit_where_a_pixel_is_set_half_the_time():
    np.testing.assert_allclose(entropy(np.array([0, 0.25, 0.5, 1])), [0, 2 - 0.75 * np.log2(3), 1, 0], atol=1e-4)


def test_the_fusion_holds_the_upper_and_lower_half_of_four_images():
    mean = np.random.default_rng(0).random((3, ROWS, COLUMNS), np.float32)
    fused = sections("fgde", mean)
    for n, method in enumerate(["gde", "pgde", "dgde", "pdgde"]):
        upper, lower = np.split(sections(method, mean)[0], 2)
        np.testing.assert_array_equal(fused[2 * n : 2 * n + 2], [upper, lower])


@pytest.mark.parametrize("stature", [1.55, 1.9])
@pytest.mark.parametrize("stage", [Corridor(), Corridor(width=512, height=424, mount_m=2.5, offset_m=0.4, fps=10)])
def test_an_image_keeps_the_walkers_height_from_any_mounting(stature, stage):
    rows = np.flatnonzero(image(GEI, Person.seeded(1, stature), stage).max(1) > 0.5)
    # Shoes and hair add, bent knees take away, and a row is 3 cm.
    assert TOP_M - rows[0] * ROW_M == pytest.approx(stature, abs=0.07)


def test_depth_energy_is_the_silhouette_weighed_by_relative_depth():
    gei, gde = image(GEI), image(GDE)
    assert gde.sum() == pytest.approx(gei.sum(), rel=0.02)
    head, shins = np.s_[:20], np.s_[48:]  # the camera looks down, so the head is the nearer
    assert gde[head].sum() / gei[head].sum() < 0.97 and gde[shins].sum() / gei[shins].sum() > 1.03


def test_the_partial_image_leaves_out_bags():
    beyond = np.abs(np.arange(COLUMNS) + 0.5 - COLUMNS / 2) * COLUMN_M > 0.29
    assert image(GDE, load="bags")[:, beyond].sum() > 20
    assert image(PGDE, load="bags")[:, beyond].sum() < 1


def test_someone_standing_gives_no_features():
    stage = Corridor()
    assert seen(stage, stage.actor("stand"), FGDE) == "not_walking"
