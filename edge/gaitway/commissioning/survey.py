"""Whether a view is long enough to name people in, from one walk through it, and how to lengthen it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array, Frame
from gaitway.pipeline.scheduling import DOOR_M, FIRST_ATTEMPT_S
from gaitway.pipeline.tracking import Track, Tracker
from gaitway.rig import Calibration, Kind
from gaitway.vision.body import Sighting, Vision
from gaitway.vision.corridor.floor import Floor

STRIDE_M = 1.4  # an adult's two steps
BRISK = 1.6  # m/s
LEAST_WALK_M = FIRST_ATTEMPT_S * BRISK  # or a brisk walker is gone before the first look
LEAST_WHOLE_M = STRIDE_M
TALL_M = 1.95
A_WALK_M = 0.5  # any less is someone shifting about
COMING_M = 0.7  # from the end of the view to where a walker stands out from it
WORTH_DEG = 4
ASIDE_DEG = 10
PACE_S = 0.3  # a path is measured in steps this long, so that sway adds nothing


class Survey(NamedTuple):
    metres: float  # over which a walker is followed, in time for a name
    whole_metres: float  # from head to foot
    advice: list[str]

    @property
    def enough(self) -> bool:
        return self.metres >= LEAST_WALK_M and self.whole_metres >= LEAST_WHOLE_M

    def __str__(self) -> str:
        return (
            f"{self.metres / STRIDE_M:.1f} strides ({self.metres:.1f} m) are in view, {self.whole_metres:.1f} m of "
            f"them from head to foot. A unit needs {LEAST_WALK_M:.1f} m and {LEAST_WHOLE_M:.1f} m."
        )


def first_walk(frames: Iterable[Frame], vision: Vision, kind: Kind) -> list[Sighting]:
    """The first that is seen to its end. In a corridor it starts where the walker turns towards the camera."""
    tracker = Tracker()
    walks: dict[Track, list[Sighting]] = {}
    for frame in frames:
        ended = tracker.update(frame.time, vision.see(frame))
        for track in tracker.tracks:
            if track.last.time == frame.time:
                walks.setdefault(track, []).append(track.last)
        for track, walk in walks.items():
            if kind == "corridor" and distance(walk[-1]) > distance(walk[0]):
                del walk[:-1]
            over = track in ended or (kind == "corridor" and distance(walk[-1]) <= DOOR_M)
            if over and track.is_person and max(math.dist(s.body.position, track.position) for s in walk) >= A_WALK_M:
                return walk
        for track in ended:
            del walks[track]
    return []


def distance(sighting: Sighting) -> float:
    return math.hypot(*sighting.body.position)


def survey_corridor(walk: Sequence[Sighting], camera: Calibration, floor: Floor, background: Frame) -> Survey:
    clear = [sighting for sighting in walk if not sighting.body.hidden] or walk[-1:]
    far, near = distance(clear[0]), max(distance(clear[-1]), DOOR_M)
    whole = [distance(sighting) for sighting in clear if sighting.body.whole] or [0.0]
    top, bottom = compute_view_angles(camera, floor)
    # The installer may be shorter than those who will walk here.
    tall = whole_stretch(floor.camera_height, top, bottom, far)
    survey = Survey(max(far - near, 0), max(min(max(whole), tall[1]) - max(min(whole), tall[0]), 0), [])
    reach = reach_of(background.images[0], camera, floor)
    # When even the top of the picture is floor, it says nothing of how long the corridor is.
    length = math.inf if top < 0 and reach > 0.9 * floor.camera_height / math.tan(-top) else reach
    survey.advice.extend(aim_advice(floor.camera_height, top, bottom, length))
    x, y = np.median([sighting.body.position for sighting in walk[: len(walk) // 2 + 1]], axis=0)
    if abs(bearing := math.degrees(math.atan2(y, x))) > ASIDE_DEG:
        survey.advice.append(f"Turn the camera {abs(bearing):.0f}° to its {'left' if y > 0 else 'right'}.")
    if len(clear) < 0.8 * len(walk):
        survey.advice.append("Something stands between the camera and the walk; move it, or mount the camera higher.")
    needed = DOOR_M + LEAST_WALK_M + COMING_M
    if survey.metres < LEAST_WALK_M and far < reach - 2 * COMING_M and reach >= needed:
        survey.advice.append(f"You were first seen at {far:.1f} m of {reach:.1f} m in view; start from farther off.")
    elif not survey.enough and (length < needed or not survey.advice):
        survey.advice.append(
            f"The camera sees only {reach:.1f} m ahead. Move it to face {needed:.1f} m or more of straight, clear "
            "corridor, or choose a depth mode with a longer range."
        )
    return survey


def compute_view_angles(camera: Calibration, floor: Floor) -> tuple[float, float]:
    """The highest and the lowest ray of the image's middle column, in radians above level."""
    edges = rays(camera, np.array([[camera.width / 2, 0], [camera.width / 2, camera.height - 1]])) @ floor.rotation.T
    top, bottom = np.arctan2(edges[:, 2], edges[:, 0]).tolist()
    return top, bottom


def aim_advice(height: float, top: float, bottom: float, reach: float) -> Iterator[str]:
    """The least change of tilt, or failing that of height, that shows a tall walker whole for nearly the longest."""
    reach = min(reach, DOOR_M + 1.5 * LEAST_WALK_M)
    tips = sorted(range(-45, 46), key=abs)
    for rise in sorted(np.arange(-1.5, 1.01, 0.1), key=abs):
        stretches = [whole_stretch(height + rise, top + t, bottom + t, reach) for t in np.radians(tips)]
        lengths = np.array([far - near for near, far in stretches])
        if lengths.max() >= LEAST_WHOLE_M + A_WALK_M / 2 and (height + rise >= TALL_M or abs(rise) < 0.05):
            tip = tips[int(np.argmax(lengths >= 0.9 * lengths.max()))]
            if abs(rise) >= 0.05:
                yield f"Mount the camera {abs(rise):.1f} m {'higher' if rise > 0 else 'lower'}."
            if abs(tip) >= WORTH_DEG:
                yield f"Tip the camera {'up' if tip > 0 else 'down'} by {abs(tip)}°."
            return
    if reach >= DOOR_M + LEAST_WALK_M:
        yield "The view is too narrow from top to bottom; turn the camera on its side and set `rotate`."


def whole_stretch(height: float, top: float, bottom: float, reach: float) -> tuple[float, float]:
    """From where to where a tall walker fits between the rays at these angles above the level."""
    ahead = np.arange(DOOR_M, max(reach, DOOR_M) + 0.02, 0.02)
    feet = np.arctan2(-height, ahead - STRIDE_M / 4) >= bottom
    fits = ahead[feet & (np.arctan2(TALL_M - height, ahead) <= top)]
    return (float(fits[0]), float(fits[-1])) if len(fits) else (0.0, 0.0)


def reach_of(depth: Array, camera: Calibration, floor: Floor) -> float:
    """How far ahead the camera has readings."""
    rows, columns = (axis[::7] for axis in np.nonzero(depth))
    points = rays(camera, np.column_stack([columns, rows])) * depth[rows, columns, None] / 1000
    return float(np.percentile(points @ floor.rotation[0], 99))


def rays(camera: Calibration, pixels: Array) -> Array:
    slopes = cv2.undistortPoints(pixels[:, None].astype(float), camera.matrix, camera.distortion).reshape(-1, 2)
    return np.column_stack([slopes, np.ones(len(slopes))])


def survey_room(walk: Sequence[Sighting], cameras: Sequence[Calibration], zone: Array) -> Survey:
    paces = list({sighting.time // PACE_S: sighting for sighting in walk}.values())
    legs = [(math.dist(a.body.position, b.body.position), b.body) for a, b in pairwise([walk[0], *paces])]
    whole = sum(length for length, body in legs if body.whole and not body.hidden)
    survey = Survey(sum(length for length, _ in legs), whole, [])
    middle = np.array([*np.mean([sighting.body.position for sighting in paces], axis=0), TALL_M / 2])
    across = float(np.linalg.norm(zone[:, None] - zone, axis=2).max())
    if survey.enough:
        return survey
    if across >= LEAST_WALK_M + A_WALK_M:
        survey.advice.append(f"The cameras share {across:.1f} m of floor; walk right across the middle of it.")
    else:
        survey.advice.append(
            f"The zone is only {across:.1f} m across; move the cameras farther out, or enlarge zone.toml."
        )
    for camera in cameras:
        assert camera.rvec is not None and camera.tvec is not None
        x, y, z = cv2.Rodrigues(camera.rvec)[0] @ middle + camera.tvec
        turns = zip(np.degrees(np.arctan2([x, y], z)), (("left", "right"), ("up", "down")), strict=True)
        if moves := [f"{abs(by):.0f}° {ways[int(by > 0)]}" for by, ways in turns if abs(by) > ASIDE_DEG]:
            survey.advice.append(f"To centre this walk, turn {camera.name} {' and '.join(moves)}.")
    survey.advice.append("After moving a camera, commission again with --board.")
    return survey
