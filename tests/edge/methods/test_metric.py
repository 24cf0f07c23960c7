"""The features of `metric`, on bodies and motions whose answers are known."""

import numpy as np
import pytest

from gaitway.methods.metric.cycle import rhythm, typical_cycle, velocities
from gaitway.methods.metric.layout import CADENCE, LOG_SCALE, STATURE
from gaitway.methods.metric.observer import WalkObserver
from gaitway.methods.metric.slices import CHANNELS, ROWS, Channel, measure
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Corridor, Person, Room
from gaitway.vision import vision_for


def cloud(seed):
    return np.random.default_rng(seed).uniform((-0.2, -0.25, 0), (0.2, 0.25, 1.7), (6000, 3)).astype(np.float32)


@pytest.mark.parametrize("seed", range(4))
def test_slices_agree_with_numpy(seed):
    x, y, z = (points := cloud(seed)).T
    table = measure(points, 0.0, 0.0, 1.0, 0.0, 1.7, 0.045)
    for side, row in (0, 3), (1, 10), (1, 19):
        weight = (1 - np.abs(z / 1.7 * ROWS - row - 0.5)).clip(0) * ((y < 0) == side)
        strip = weight * (1 - np.abs(np.abs(y) / 0.045 - 2)).clip(0)
        forward, out = np.average(x, weights=weight), np.average(np.abs(y), weights=weight)
        expected = {
            Channel.FORWARD: forward,
            Channel.OUT: out,
            Channel.WIDTH: np.sqrt(np.average((np.abs(y) - out) ** 2, weights=weight)),
            Channel.STRIP_2: (strip @ x + 0.1 * forward) / (strip.sum() + 0.1),
        }
        assert table[side, row, list(expected)] == pytest.approx(list(expected.values()), abs=1e-4)


@pytest.mark.parametrize("angle", [0.7, 2.0, 4.5])
def test_slices_do_not_change_when_the_body_turns_and_moves(angle):
    points, (cos, sin) = cloud(0), (np.cos(angle), np.sin(angle))
    moved = (points @ [[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]] + (3, -1, 0)).astype(np.float32)
    there, here = measure(moved, 3.0, -1.0, cos, sin, 1.7, 0.045), measure(points, 0.0, 0.0, 1.0, 0.0, 1.7, 0.045)
    assert np.allclose(there, here, atol=1e-4)


def test_the_arm_of_a_hull_does_not_depend_on_how_its_layers_fall_into_rows():
    heights = np.arange(0.015, 1.7, 0.03)
    points = np.array([(0, y, z) for z in heights for y in np.arange(0, 0.2 + 0.15 * (z < 1), 0.03)], np.float32)
    arms = [measure(points, 0.0, 0.0, 1.0, 0.0, s, 0.03)[0, 11, Channel.ARM_OUT] for s in np.arange(1.7, 1.75, 0.002)]
    assert np.abs(np.diff(arms)).max() < 0.003


def test_velocity_follows_a_bend():
    times = np.arange(0, 3, 0.04)
    circle = 2 * np.exp(0.6j * times)
    found = velocities(times, np.c_[circle.real, circle.imag], 0.6) @ (1, 1j)
    assert np.abs(np.angle(found / (1j * circle))).max() < 0.05


def swinging(times, rate, swing=0.25):
    phases = 2 * np.pi * rate * times + 1
    tables = np.zeros((len(times), 2, ROWS, CHANNELS), np.float32)
    for side in 0, 1:
        angle = phases + np.pi * side
        tables[:, side] = (0.1 + swing * np.cos(angle) + 0.04 * np.sin(2 * angle))[:, None, None]
    return tables, phases


@pytest.mark.parametrize(("rate", "fps"), [(0.6, 10), (0.9, 30), (1.2, 15)])
def test_a_known_cycle_is_recovered_through_gaps_and_spoilt_frames(rate, fps):
    times = np.arange(0, 3.5, 1 / fps)
    tables, phases = swinging(times, rate)
    beat = rhythm(times, tables)
    assert beat.strides_per_s == pytest.approx(rate)
    assert np.abs(np.angle(np.exp(1j * (beat.phases - phases)))).max() < 0.01
    tables[5:9], tables[20] = np.nan, 0.6
    series = typical_cycle(tables, beat.phases, np.full(len(times), 1 / fps))
    assert series[10, :, 0] == pytest.approx([0.1, 0.25, 0, 0, 0.04], abs=0.01)


def test_gliding_or_half_a_stride_has_no_rhythm():
    times = np.arange(0, 3, 0.04)
    assert rhythm(times, swinging(times, 0.9, swing=0.005)[0]) is None
    assert rhythm(times[:15], swinging(times[:15], 0.9)[0]) is None


@pytest.mark.parametrize("stage", [Corridor(), Corridor(width=320, height=240, fps=30, mount_m=2.5), Room(masks=True)])
def test_stature_and_cadence_come_out_in_metres_and_seconds(stage):
    kind, person = stage.rig.kind, Person.seeded(5)
    vision = vision_for(stage.rig, stage.background() if kind == "corridor" else [])
    observer = WalkObserver(kind)
    for sighting in collect_visits(stage.film(stage.walker(person, 1)), vision, stage.rig.kind)[0].sightings:
        observer.add(sighting)
    (features,) = observer.features()
    assert features[STATURE] == pytest.approx(person.build.stature, abs=0.05)  # shoes and hair add, each step dips
    assert np.exp(features[CADENCE] / LOG_SCALE) == pytest.approx(person.gait.cadence, rel=0.08)  # walks vary
