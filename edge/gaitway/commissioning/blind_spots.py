"""Who a corridor's camera cannot see: someone beneath it, and someone behind a taller walker."""

import math
from collections.abc import Iterator

from gaitway.commissioning.survey import LEAST_WALK_M, LEAST_WHOLE_M, compute_view_angles, whole_stretch
from gaitway.pipeline.doorway import WAIT_TIMEOUT_S
from gaitway.pipeline.scheduling import DOOR_M, MAX_NAME_DISTANCE_M
from gaitway.vision.corridor import CorridorVision

SHORT_ADULT_M, TALL_LEADER_M = 1.5, 1.85
SHOULDER_LEVEL, CHIN_LEVEL = 0.82, 0.87  # of a person's height
FOLLOWER_GAPS_M = 0.5, 1.0, 1.5
RAISE_M = 0.3
MIN_GAIN_M = 0.1


def compute_blind_radius(camera_height_m: float, bottom_angle: float) -> float:
    """How near the door a short adult's shoulders leave the view. `bottom_angle` is the lowest ray's, above level."""
    return max((camera_height_m - SHOULDER_LEVEL * SHORT_ADULT_M) / math.tan(max(-bottom_angle, 0.01)), 0.0)


def compute_min_follower_height(camera_height_m: float, focal: float, gap_m: float) -> float:
    """The least height at which a follower's head shows above a tall leader's, or their shoulders beside it.

    It holds at the distance where the leader's name goes out.
    """
    range_m = MAX_NAME_DISTANCE_M + gap_m

    def compute_shadow_height(leader_level: float) -> float:
        drop_m = (camera_height_m - leader_level * TALL_LEADER_M) * range_m / MAX_NAME_DISTANCE_M
        return camera_height_m - drop_m + range_m / focal  # it must be cleared by one pixel

    return min(compute_shadow_height(1), compute_shadow_height(CHIN_LEVEL) / SHOULDER_LEVEL)


def find_spare_tilt_deg(camera_height_m: float, top_angle: float, bottom_angle: float) -> int:
    """How much farther down the camera can tip, and still show a tall walker whole for a stride and a half."""

    def is_long_enough(tilt_deg: int) -> bool:
        top, bottom = top_angle - math.radians(tilt_deg), bottom_angle - math.radians(tilt_deg)
        near_m, far_m = whole_stretch(camera_height_m, top, bottom, DOOR_M + 1.5 * LEAST_WALK_M)
        return far_m - near_m >= 1.5 * LEAST_WHOLE_M and far_m >= DOOR_M + LEAST_WALK_M

    return max(filter(is_long_enough, range(45)), default=0)


def describe_blind_spots(vision: CorridorVision) -> Iterator[str]:
    height_m = vision.floor.camera_height
    top_angle, bottom_angle = compute_view_angles(vision.camera, vision.floor)
    radius_m = compute_blind_radius(height_m, bottom_angle)
    tilt_deg = find_spare_tilt_deg(height_m, top_angle, bottom_angle)
    tilted_radius_m = compute_blind_radius(height_m, bottom_angle - math.radians(tilt_deg))
    is_worth_tilting = radius_m - tilted_radius_m >= MIN_GAIN_M
    tilting = f"tip the camera down by {tilt_deg}° (to {tilted_radius_m:.1f} m), or " if is_worth_tilting else ""
    yield (
        f"Blind zone: someone {SHORT_ADULT_M} m tall is out of view within {radius_m:.1f} m of the door. "
        f"Whoever enters it unnamed counts in `others` for {WAIT_TIMEOUT_S:.0f} s. "
        f"To shrink it, {tilting}use a taller view: a wider lens, or the camera on its side with `rotate`."
    )
    heights = ", ".join(
        f"{compute_min_follower_height(height_m, vision.focal, gap_m):.2f} m at {gap_m:g} m"
        for gap_m in FOLLOWER_GAPS_M
    )
    raised_m = compute_min_follower_height(height_m + RAISE_M, vision.focal, FOLLOWER_GAPS_M[1])
    yield (
        f"Smallest follower in plain view straight behind someone {TALL_LEADER_M} m tall: {heights} behind. "
        f"Anyone shorter can be missed. "
        f"Mounted {RAISE_M} m higher, it would see {raised_m:.2f} m at {FOLLOWER_GAPS_M[1]:g} m."
    )
