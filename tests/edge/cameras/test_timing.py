"""Clocks, matching and delays, on invented times and simulated walks whose answers are known."""

from functools import cache

import numpy as np
import pytest

from gaitway.cameras.base import CameraFault
from gaitway.cameras.timing import UNMEASURED, Learnt, Synchronizer
from gaitway.cameras.timing.clock import Clock
from gaitway.simulator import Room

NAMES = ["cam1", "cam2", "cam3", "cam4"]
DELAYS = [0.0, 0.2, 0.07, 0.13]
ROOM = Room(width=320, height=240, fps=12.0)


@pytest.mark.parametrize("ppm", [-100, 0, 100])
def test_a_drifting_clock_is_followed_through_jitter(ppm):
    rng, clock = np.random.default_rng(0), Clock()
    taken = np.arange(0, 300, 0.04)
    placed = [clock.place(900 + t * (1 + ppm / 1e6), t + rng.exponential(0.01)) for t in taken]
    assert np.abs(np.array(placed[100:]) - taken[100:]).max() < 0.004  # a tenth of a frame; arrivals stray by two
    assert clock.drift_ppm() == pytest.approx(ppm, abs=5)


def test_the_burst_that_opens_a_stream_is_not_taken_for_new():
    clock = Clock()
    placed = {t: clock.place(t, max(t, 2 + t / 100)) for t in np.arange(0, 4, 0.04)}
    assert placed[0] is None and placed[max(placed)] is not None
    assert all(time is None or time == pytest.approx(t, abs=0.05) for t, time in placed.items())


@pytest.mark.parametrize("jump", [-3600, 3600])
def test_a_camera_that_sets_its_clock_loses_only_a_moment(jump):
    clock = Clock()
    placed = {t: clock.place(t + jump * (t > 2), t) for t in np.arange(0, 4, 0.04)}
    assert sum(time is None for time in placed.values()) < 20 and clock.lost == 0
    assert all(time is None or time == pytest.approx(t) for t, time in placed.items())


def test_a_stream_that_falls_ever_further_behind_is_a_fault():
    unit = Synchronizer(["depth"], None, Learnt())
    with pytest.raises(CameraFault, match="late"):
        for t in np.arange(0, 10, 0.04):
            unit.add(0, t, 2 * t, np.zeros(1))


@pytest.mark.parametrize("seed", range(20))
def test_frames_are_the_tightest_sets_whatever_is_lost(seed):
    """Each image is the time at which it was taken."""
    rng, period = np.random.default_rng(seed), 0.04
    phases = rng.uniform(0, period, 4) * (seed > 0)  # the first rig is triggered
    taken = [(t + phase, camera) for t in np.arange(0, 20, period) for camera, phase in enumerate(phases)]
    kept = [each for each in taken if rng.random() > 0.05]
    unit = Synchronizer(NAMES, None, Learnt(DELAYS))
    arrivals = sorted((t + DELAYS[camera], camera, t) for t, camera in kept)
    frames = [frame for at, camera, t in arrivals for frame in unit.add(camera, t + 50 * camera, at, np.array(t))]
    tightest = period - np.diff([*sorted(phases), min(phases) + period]).max()
    assert max(np.ptp(frame.images) for frame in frames) <= tightest + 0.151 * period
    assert all(frame.time == pytest.approx(np.mean(frame.images)) for frame in frames)
    assert len(frames) > 0.9 * 0.95**4 * 20 / period
    assert unit.report().skew_ms == pytest.approx(1000 * tightest, abs=6.1)
    assert sum(each.lost for each in unit.report().cameras) == pytest.approx(len(taken) - len(kept), abs=8)


@cache
def filmed(*walks):
    walkers = [ROOM.walker(n, n, start=1.0) for n in walks]
    return list(ROOM.film(*walkers, seconds=max(walker.end for walker in walkers) + 1.5))


def show(unit, frames, start, delays=DELAYS, order=range(4)):
    arrivals = sorted((f.time + delay, camera, n) for n, f in enumerate(frames) for camera, delay in enumerate(delays))
    for at, camera, n in arrivals:
        unit.add(camera, start + at, start + at, frames[n].images[order[camera]])


def test_delays_are_measured_on_walks_and_followed_when_they_change():
    unit = Synchronizer(NAMES, ROOM.rig, Learnt())
    assert unit.report().doubt == UNMEASURED
    for n in (0, 1):
        show(unit, filmed(n), 10 * n)
    assert unit.report().doubt is None
    assert unit.delays == pytest.approx(DELAYS, abs=0.02)  # half a frame at 25 a second
    reopened, changed = Synchronizer(NAMES, ROOM.rig, unit.learnt()), [0.15, 0.0, 0.07, 0.13]
    assert reopened.report().doubt is None
    for n in (0, 1):
        show(reopened, filmed(n), 10 * n, changed)
    assert reopened.delays == pytest.approx(changed, abs=0.02)


def test_odd_walks_that_no_next_one_confirms_leave_the_delays_alone():
    unit = Synchronizer(NAMES, ROOM.rig, Learnt(DELAYS))
    for n, delays in enumerate([[0.15, 0.0, 0.07, 0.13], DELAYS, [0.15, 0.0, 0.07, 0.13], [0.0, 0.2, 0.3, 0.0]]):
        show(unit, filmed(0), 10 * n, delays)
        assert unit.report().walks == n + 1 and unit.delays == pytest.approx(DELAYS, abs=0.02)


@pytest.mark.parametrize("order", [(1, 0, 2, 3), (2, 1, 0, 3), (0, 2, 3, 1)])
def test_swapped_cameras_are_named_until_they_are_put_back(order):
    unit = Synchronizer(NAMES, ROOM.rig, Learnt(DELAYS))
    show(unit, filmed(0), 0, order=order)
    assert unit.report().swapped == tuple(name for n, name in enumerate(NAMES) if order[n] != n)
    assert "swapped places" in unit.report().doubt and unit.delays == DELAYS
    reopened = Synchronizer(NAMES, ROOM.rig, unit.learnt())
    assert reopened.report().doubt
    show(reopened, filmed(0), 0)
    assert reopened.report().doubt is None


def test_company_neither_spoils_the_delays_nor_looks_like_a_swap():
    unit = Synchronizer(NAMES, ROOM.rig, Learnt(DELAYS))
    show(unit, filmed(0, 1), 0)
    assert unit.report().doubt is None and unit.delays == pytest.approx(DELAYS, abs=0.02)


def feed_paused_stream(synchronizer, loss_s, pause_count, fps=15):
    """Return each frame's arrival and assigned time. The clock loses `loss_s` in each 0.6 s pause, 0.7 s apart."""
    rng, times = np.random.default_rng(0), []
    for index, elapsed_s in enumerate(np.arange(0, 10 + 0.7 * pause_count, 1 / fps)):
        pauses = int(np.clip((elapsed_s - 2) // 0.7, 0, pause_count))
        arrival = elapsed_s + 0.6 * pauses + rng.exponential(0.003)
        for camera in range(len(synchronizer.names)):
            frames = synchronizer.add(camera, elapsed_s + (0.6 - loss_s) * pauses, arrival, np.array(index))
            times += [(arrival, frame.time) for frame in frames]
    return np.array(times).T


@pytest.mark.parametrize(("loss_s", "pause_count"), [(0.3, 7), (0.6, 1), (0.02, 20), (0, 7)])
@pytest.mark.parametrize("fps", [5, 30])
def test_depth_clock_that_loses_time_in_pauses_is_corrected(loss_s, pause_count, fps):
    arrivals, times = feed_paused_stream(Synchronizer(["depth"], None, Learnt()), loss_s, pause_count, fps)
    assert (np.diff(times) > 0).all() and (times <= arrivals).all()
    assert (arrivals - times)[-5 * fps :].max() < 0.07


def test_room_stream_that_lags_after_pauses_is_reopened():
    with pytest.raises(CameraFault, match="behind since a pause"):
        feed_paused_stream(Synchronizer(NAMES, None, Learnt(DELAYS)), loss_s=0.3, pause_count=1)


@pytest.mark.parametrize("drain_speed", [1.05, 1.5, 20])
def test_backlog_after_a_pause_keeps_its_capture_times(drain_speed):
    synchronizer = Synchronizer(["depth"], None, Learnt())
    for captured_at in np.arange(0, 40, 0.04):
        arrival = captured_at if captured_at < 2 else max(captured_at, 3.5 + (captured_at - 2) / drain_speed)
        for frame in synchronizer.add(0, captured_at, arrival, np.zeros(1)):
            assert frame.time == pytest.approx(captured_at, abs=0.02)
