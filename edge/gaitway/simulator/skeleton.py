"""Joint angles in, joint positions out: forward, left and up from the floor below the pelvis."""

from typing import NamedTuple

import numpy as np

from gaitway.frames import Array
from gaitway.simulator.people import HARMONICS, Build, Gait, Load
from gaitway.simulator.solids import FORWARD, LEFT, UP, turn

SIDES = np.array([[1.0], [-1.0]])  # left, right
STRIDE_OF_TYPICAL_WAVES = 1.7  # in lengths of thigh and shank
HELD_ARMS = {"box": (0.12, 1.3), "ball": (0.15, 1.35), "trolley": (0.35, 0.8)}  # the angles of arm and elbow


class Rhythm(NamedTuple):
    """One value for each moment."""

    strides: Array  # walked so far
    effort: Array  # about 1 when walking, and 0 when standing
    drift: Array  # [3, times], slow and about ±1: no two strides are alike


class Skeleton(NamedTuple):
    """Points are [times, 3] and axes [times, 3, 3]. Limbs have left and right before that."""

    pelvis: Array
    pelvis_axes: Array
    collar: Array  # between the shoulder joints
    trunk_axes: Array
    head: Array
    head_axes: Array
    hip: Array
    knee: Array
    ankle: Array
    heel: Array
    toe: Array
    shoulder: Array
    elbow: Array
    wrist: Array


def pose(build: Build, gait: Gait, rhythm: Rhythm, soles: float, load: Load, seated: bool) -> Skeleton:
    phase, effort = 2 * np.pi * rhythm.strides, rhythm.effort
    cycles = np.exp(1j * np.arange(HARMONICS)[:, None] * (phase + np.array([[[0]], [[np.pi]]])))
    thigh, knee, foot, arm, elbow = np.swapaxes((gait.waves @ cycles).real, 0, 1) * effort
    reach = gait.stride / (STRIDE_OF_TYPICAL_WAVES * (build.thigh + build.shank))
    thigh, knee, foot = thigh * reach, np.maximum(knee * reach**0.5, 0.02), foot * reach
    if seated:
        thigh, knee = thigh + 1.5, knee + 1.5

    swing = gait.arm_swing * (1 + 0.12 * rhythm.drift[0]) * np.ones((2, 1))
    swing[1] *= 0.3 if load in ("bag", "bags") else 1
    swing[0] *= 0.3 if load == "bags" else 1
    laden = np.array([[load == "bags"], [load in ("bag", "bags")]])
    arm, elbow = gait.arm_carry + arm * swing, np.maximum(gait.elbow_bend * (1 - 0.6 * laden) + elbow * swing, 0.03)
    if held := ((0.2, 1.0) if seated else HELD_ARMS.get(load)):
        arm, elbow = np.full_like(arm, held[0]), np.full_like(arm, held[1])
    spread = -0.02 if held else gait.arm_spread + 0.07 * laden

    lean = gait.trunk_lean + {"backpack": 0.06, "box": -0.04, "trolley": 0.08}.get(load, 0)
    lean = lean + 0.012 * effort * np.cos(2 * phase) + 0.006 * rhythm.drift[1]
    roll = gait.side_lean - 0.03 * (load == "bag") - gait.trunk_roll * effort * np.sin(phase)
    pelvis_axes = turn(2, -gait.pelvis_twist * effort * np.cos(phase))
    trunk_axes = turn(2, gait.shoulder_twist * effort * np.cos(phase)) @ turn(1, lean) @ turn(0, roll)
    nod = gait.neck_lean + 0.03 * rhythm.drift[2]
    head_axes = turn(2, 0.08 * rhythm.drift[1]) @ turn(1, nod - 0.25)

    pelvis = (gait.sway * effort * np.sin(phase))[:, None] * LEFT
    hip = pelvis + SIDES[..., None] * 0.5 * build.hips[0] * pelvis_axes[..., 1]
    track = SIDES * (gait.step_width / 2 + 0.012 + 0.04 * (1 - np.minimum(effort, 1)) + 0.015 * np.sin(knee))
    inward = (track - hip[..., 1]) / (build.thigh + build.shank)
    knees = hip + build.thigh * hanging(thigh, inward)
    ankle = knees + build.shank * hanging(thigh - knee, inward)
    foot_axes = turn(2, SIDES * gait.toe_out) @ turn(1, -foot)
    sole = ankle - (build.ankle + soles) * foot_axes[..., 2]
    heel, toe = sole - 0.14 * build.foot * foot_axes[..., 0], sole + 0.66 * build.foot * foot_axes[..., 0]
    # The lower foot is on the floor. Weight passes between the feet gradually, and the toes bend.
    lowest = np.minimum(heel[..., 2], toe[..., 2] + 0.04 * np.sin(np.maximum(-foot, 0)))
    lift = ((np.hypot(lowest[0] - lowest[1], 0.01 * effort) - lowest.sum(axis=0)) / 2)[:, None] * UP

    trunk = build.stature - build.thigh - build.shank - build.ankle - build.neck - 2 * build.head[2]
    collar = pelvis + lift + trunk * trunk_axes[..., 2]
    neck = (build.neck + 0.6 * build.head[2]) * turn(1, lean + 0.7 * nod)[..., 2]
    head = collar + neck + 0.4 * build.head[2] * head_axes[..., 2] + 0.004 * UP
    shoulder = collar + SIDES[..., None] * build.shoulders * trunk_axes[..., 1] - build.shoulder_drop * UP
    elbows = shoulder + build.upper_arm * hanging(arm, SIDES * (spread + 0.04))
    wrist = elbows + build.forearm * hanging(arm + elbow, SIDES * (spread - 0.04))
    legs = hip + lift, knees + lift, ankle + lift, heel + lift, toe + lift
    return Skeleton(pelvis + lift, pelvis_axes, collar, trunk_axes, head, head_axes, *legs, shoulder, elbows, wrist)


def hanging(forward: Array, leftward: Array) -> Array:
    """The direction of a limb that has swung by these angles from straight down."""
    forward, leftward = forward[..., None], leftward[..., None]
    return np.asarray(np.cos(leftward) * (np.sin(forward) * FORWARD - np.cos(forward) * UP) + np.sin(leftward) * LEFT)
