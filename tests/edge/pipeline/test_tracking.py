"""Association, expiry and confirmation, on made-up detections."""

import numpy as np
import pytest

from gaitway.pipeline.follower import FollowerDetector
from gaitway.pipeline.tracking import Tracker
from gaitway.vision.body import REAR_BIN_COUNT, REAR_BIN_M, RearSurface
from tests.fixtures.detections import create_body


def run_tracker(detect, duration_s, fps=15):
    """Return every track, in the order of their first sightings."""
    tracker, ended = Tracker(), []
    for time in np.arange(0, duration_s, 1 / fps).tolist():
        ended += tracker.update(time, detect(time))
    return sorted(ended + tracker.tracks, key=lambda track: track.began)


@pytest.mark.parametrize("seed", range(20))
def test_walkers_in_separate_lanes_keep_their_tracks_through_noise_and_missed_detections(seed):
    rng = np.random.default_rng(seed)
    speeds, heights_m = rng.uniform(0.6, 1.8, 3) * rng.choice([-1, 1], 3), (1.5, 1.7, 1.9)

    def detect(time):
        positions = np.column_stack([4 + speeds * (time - 2), (-0.8, 0, 0.8)]) + rng.normal(0, 0.03, (3, 2))
        indices = [index for index in rng.permutation(3) if time < 0.5 or rng.random() > 0.15]
        return [create_body(positions[index], heights_m[index]) for index in indices]

    tracks = run_tracker(detect, 4, fps=rng.choice([10, 15, 30]))
    assert sorted(tuple({body.height for _, body in track.history}) for track in tracks) == [(1.5,), (1.7,), (1.9,)]
    assert all(track.is_person and track.mixed_at == -np.inf for track in tracks)


@pytest.mark.parametrize(("gap_s", "expected_track_count"), [(0.8, 1), (1.3, 2)])
def test_track_survives_only_a_short_occlusion(gap_s, expected_track_count):
    tracks = run_tracker(lambda time: [] if 1 < time < 1 + gap_s else [create_body((6 - 1.2 * time, 0))], 4)
    assert len(tracks) == expected_track_count


def test_tracks_that_nearly_touch_are_marked_as_mixed():
    tracks = run_tracker(lambda time: [create_body((2 + time, 0.15)), create_body((6 - time, -0.15))], 4)
    assert [track.mixed_at for track in tracks] == pytest.approx([2.15, 2.15], abs=0.1)


@pytest.mark.parametrize(
    ("body_fields", "duration_s", "is_person"),
    [
        ({}, 1, True),
        ({}, 0.1, False),
        ({"height_m": 0.8}, 2, False),
        ({"width_m": 0.9}, 2, False),
        ({"width_m": 0.9, "hidden": True}, 1, True),
    ],
)
def test_confirmation_needs_a_person_shape_for_several_frames(body_fields, duration_s, is_person):
    (track,) = run_tracker(lambda time: [create_body((5 - time, 0), **body_fields)], duration_s)
    assert track.is_person == is_person


@pytest.mark.parametrize(("speed", "is_person"), [(1.2, True), (0, False)])
def test_hole_in_the_depth_is_a_person_only_if_it_moves(speed, is_person):
    fields = {"is_surface": True, "filled_fraction": 1.0, "hidden": True}
    (track,) = run_tracker(lambda time: [create_body((5 - speed * time, 0), **fields)], 2)
    assert track.is_person == is_person


def test_closing_speed_shows_a_turn_within_a_third_of_a_second():
    def detect(time):
        return [create_body((3 + 1.2 * abs(time - 2), 0))]

    assert run_tracker(detect, 2)[0].closing_speed == pytest.approx(1.2)
    assert run_tracker(detect, 2.3)[0].closing_speed < 0


@pytest.mark.parametrize("fps", [10, 15])
@pytest.mark.parametrize(("speed", "is_follower"), [(0, True), (1.2, False)])
def test_surface_behind_is_a_follower_only_if_it_keeps_its_distance(fps, speed, is_follower):
    detector, rng = FollowerDetector(), np.random.default_rng(0)
    for time in np.arange(0, 1.4, 1 / fps):
        pixel_counts = rng.poisson(0.05, REAR_BIN_COUNT).astype(np.float32)
        pixel_counts[int((0.2 + speed * time if speed else 0.8) / REAR_BIN_M)] += 2
        detector.update(time, RearSurface(pixel_counts, 0.0, 0.11))
    assert detector.is_detected == is_follower
