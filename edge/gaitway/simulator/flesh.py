"""The solids that cover a skeleton: a clothed body, and what it carries."""

import numpy as np

from gaitway.frames import Array
from gaitway.simulator.people import Build, Load, Outfit
from gaitway.simulator.skeleton import Skeleton
from gaitway.simulator.solids import FORWARD, LEFT, UP, Colour, Part, ball, box

LEVEL = np.eye(3)
LOAD_COLOUR = 40.0, 95.0, 160.0


def between(start: Array, end: Array, share: float) -> Array:
    return np.asarray(start + share * (end - start))


def limb(start: Array, end: Array, radius: float, end_radius: float, colour: Colour, side: Array = LEFT) -> Part:
    return Part(start, end, side, (radius, radius, radius), colour, end_radius / radius)


def trunk(build: Build, outfit: Outfit, bones: Skeleton) -> list[Part]:
    cloth, top = outfit.cloth, outfit.top_colour
    ahead, side, up = np.moveaxis(bones.trunk_axes, -1, 0)
    belly = between(bones.pelvis, bones.collar, 0.36) + 0.6 * (build.waist[1] - 0.095) * ahead
    ribs = between(bones.pelvis, bones.collar, 0.74) + 0.012 * ahead
    chest, waist = [(width + cloth, depth + cloth) for width, depth in (build.chest, build.waist)]
    hips = build.hips[0] + outfit.trouser_cloth, build.hips[1] + outfit.trouser_cloth
    seat, hip_side = bones.pelvis - 0.012 * FORWARD, bones.pelvis_axes[..., 1]
    parts = [
        Part(seat, belly, hip_side, (*hips, 0.11), outfit.trouser_colour, 0.8 * min(waist[0] / hips[0], 1)),
        Part(belly, ribs, side, (*waist, 0.14), top, min(chest[0] / waist[0], chest[1] / waist[1])),
        ball(ribs, bones.trunk_axes, (*chest, 0.17 + cloth), top),
    ]
    if outfit.coat:
        hem = between(bones.pelvis, bones.knee.mean(axis=0), 0.8)
        skirt = max(hips[0], waist[0]) + cloth, max(hips[1], waist[1]) + cloth
        parts.append(Part(belly, hem, hip_side, (0.93 * skirt[0], 0.97 * skirt[1], 0.04), top, 1.22))
    nape = bones.collar + 0.028 * up - 0.012 * ahead
    slopes = [limb(nape, joint, 0.058 + cloth, build.arm_radius + cloth, top, ahead) for joint in bones.shoulder]
    return parts + slopes


def head(build: Build, outfit: Outfit, bones: Skeleton) -> list[Part]:
    (width, depth, height), hair = build.head, outfit.hair
    ahead, side, up = np.moveaxis(bones.head_axes, -1, 0)
    skull = bones.head + 0.25 * height * up - 0.008 * ahead
    parts = [
        limb(bones.collar, bones.head - 0.02 * ahead, build.neck_radius, 0.95 * build.neck_radius, build.skin),
        ball(bones.head + 0.012 * ahead, bones.head_axes, (0.95 * width, 0.92 * depth, height), build.skin),
        ball(skull, bones.head_axes, (width + hair, 0.92 * depth + hair, 0.75 * height + hair), outfit.hair_colour),
    ]
    if outfit.long_hair:
        start, end = skull - 0.03 * ahead, skull - 0.06 * ahead - 0.15 * UP
        parts.append(Part(start, end, side, (width + hair, 0.065, 0.05), outfit.hair_colour, 0.95))
    return parts


def limbs(build: Build, outfit: Outfit, bones: Skeleton, n: int) -> list[Part]:
    slack, trousers, top = outfit.trouser_cloth, outfit.trouser_colour, outfit.top_colour
    knee, calf = 0.9 * build.calf_radius + slack, build.calf_radius + slack
    calf_at = between(bones.knee[n], bones.ankle[n], 0.3) - 0.01 * FORWARD
    arm, elbow = build.arm_radius + outfit.cloth, 0.84 * build.arm_radius + outfit.cloth
    hand = between(bones.elbow[n], bones.wrist[n], 1.2), between(bones.elbow[n], bones.wrist[n], 1.45)
    instep = 0.04 * np.cross(bones.toe[n] - bones.heel[n], LEFT) / (0.8 * build.foot)
    return [
        limb(bones.hip[n], bones.knee[n], build.thigh_radius + slack, knee, trousers),
        limb(bones.knee[n], calf_at, knee, calf, trousers),
        limb(calf_at, bones.ankle[n], calf, 0.036 + slack, trousers),
        Part(
            bones.heel[n] + 1.1 * instep,
            bones.toe[n] + 0.9 * instep,
            LEFT,
            (0.05, 0.044, 0.04),
            outfit.shoe_colour,
            0.85,
        ),
        limb(bones.shoulder[n], bones.elbow[n], 1.05 * arm, elbow, top),
        limb(bones.elbow[n], bones.wrist[n], elbow, 0.027 + 0.7 * outfit.cloth, top),
        Part(*hand, LEFT, (0.023, 0.042, 0.045), build.skin, 0.85),
    ]


def carried(build: Build, bones: Skeleton, load: Load, size: float) -> list[Part]:
    hands = bones.wrist.mean(axis=0)
    match load:
        case "bag" | "bags":
            centres = bones.wrist + np.array([[[0, 0.02, 0]], [[0, -0.02, 0]]]) - (0.12 + 0.16 * size) * UP
            radii = 0.06 * size, 0.19 * size, 0.16 * size
            return [box(centre, LEVEL, radii, LOAD_COLOUR) for centre in centres[load == "bag" :]]
        case "box":
            return [box(hands + 0.05 * (FORWARD + UP), LEVEL, (0.19 * size, 0.15 * size, 0.13 * size), LOAD_COLOUR)]
        case "ball":
            return [ball(hands + 0.03 * FORWARD, LEVEL, (0.13 * size,) * 3, LOAD_COLOUR)]
        case "backpack":
            behind = (build.chest[1] + 0.07 * size) * bones.trunk_axes[..., 0]
            low, high = (between(bones.pelvis, bones.collar, share) - behind for share in (0.4, 0.8))
            return [Part(low, high, bones.trunk_axes[..., 1], (0.16 * size, 0.1 * size, 0.1), LOAD_COLOUR, 0.9)]
        case "trolley":
            return [box(np.array([0.95, 0, 0.53]), LEVEL, (0.3, 0.48, 0.45), LOAD_COLOUR)]
    return []


def clothe(build: Build, outfit: Outfit, bones: Skeleton) -> list[Part]:
    sides = [part for side in range(2) for part in limbs(build, outfit, bones, side)]
    return trunk(build, outfit, bones) + head(build, outfit, bones) + sides
