"""Who walks: a body, a way of walking and an outfit, each drawn from a seed. Lengths are in metres."""

import colorsys
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gaitway.frames import Array
from gaitway.simulator.solids import Colour

Pace = Literal["normal", "slow", "fast"]
Load = Literal["none", "bag", "bags", "box", "ball", "backpack", "trolley"]

PACES = {"normal": (1.0, 1.0), "slow": (0.86, 0.86), "fast": (1.13, 1.12)}  # of cadence and stride
HARMONICS = 5

# Degrees at each tenth of a stride, from the heel strike of the same side.
TYPICAL_WAVES = {
    "thigh": (25, 22, 13, 2, -9, -17, -11, 9, 23, 27),  # forward of vertical
    "knee": (4, 16, 15, 8, 5, 12, 38, 61, 48, 14),
    "foot": (18, 1, 0, -1, -4, -17, -55, -48, -14, 10),  # toe above heel
    "arm": (-13, -11, -4, 4, 11, 13, 11, 4, -4, -11),  # forward of its mean
    "elbow": (-8, -8, -5, 1, 8, 12, 9, 2, -4, -7),  # bent beyond its mean
}


@dataclass(frozen=True)
class Build:
    """Limbs are measured between joints; widths and depths are halves."""

    stature: float
    thigh: float
    shank: float
    ankle: float  # above the floor
    foot: float
    upper_arm: float
    forearm: float
    neck: float  # from the height of the shoulder joints to the chin
    head: tuple[float, float, float]  # half its width, depth and height
    shoulders: float  # from the spine to a joint
    shoulder_drop: float
    chest: tuple[float, float]
    waist: tuple[float, float]
    hips: tuple[float, float]
    arm_radius: float
    thigh_radius: float
    calf_radius: float
    neck_radius: float
    skin: Colour


@dataclass(frozen=True, eq=False)
class Gait:
    """Angles are in radians."""

    cadence: float  # strides a second
    stride: float
    waves: Array  # [side, wave, harmonic] complex Fourier coefficients, left first, as in `TYPICAL_WAVES`
    arm_swing: float  # as a multiple of the typical
    trunk_lean: float
    side_lean: float
    neck_lean: float
    elbow_bend: float
    arm_carry: float  # forward of vertical
    arm_spread: float
    step_width: float
    toe_out: float
    sway: float
    pelvis_twist: float
    shoulder_twist: float
    trunk_roll: float

    def varied(self, rng: np.random.Generator, pace: Pace = "normal") -> "Gait":
        """Nobody walks the same way twice."""
        hurry, (cadence, stride) = rng.normal(0, 0.017), PACES[pace]
        return replace(
            self,
            cadence=self.cadence * cadence * (1 + hurry + rng.normal(0, 0.012)),
            stride=self.stride * stride * (1 + hurry + rng.normal(0, 0.012)),
            waves=self.waves + wobble(rng, self.waves.shape, 0.7),
            arm_swing=self.arm_swing * stride**2 * rng.lognormal(0, 0.13),
            trunk_lean=self.trunk_lean + 0.15 * (stride - 1) + rng.normal(0, 0.015),
            side_lean=self.side_lean + rng.normal(0, 0.007),
            neck_lean=self.neck_lean + rng.normal(0, 0.06),
            elbow_bend=self.elbow_bend + 0.4 * (stride - 1) + rng.normal(0, 0.04),
            arm_carry=self.arm_carry + rng.normal(0, 0.015),
            arm_spread=self.arm_spread + rng.normal(0, 0.012),
            step_width=self.step_width + rng.normal(0, 0.01),
            toe_out=self.toe_out + rng.normal(0, 0.02),
            sway=self.sway * rng.lognormal(0, 0.12),
            shoulder_twist=self.shoulder_twist * rng.lognormal(0, 0.12),
        )


@dataclass(frozen=True)
class Outfit:
    cloth: float  # how far the top stands off the skin
    trouser_cloth: float
    soles: float
    hair: float
    long_hair: bool
    coat: bool  # down to the knees
    top_colour: Colour
    trouser_colour: Colour
    shoe_colour: Colour
    hair_colour: Colour

    @classmethod
    def seeded(cls, seed: int, coat: bool = False) -> "Outfit":
        rng = np.random.default_rng([1, seed])
        cloth, trousers, soles, hair = rng.uniform((0.003, 0.003, 0.012, 0.004), (0.018, 0.015, 0.04, 0.02))
        top, legs, shoes, head = (dye(rng, hue) for hue in (rng.random(), rng.normal(0.6, 0.1), rng.random(), 0.07))
        return cls(cloth + 0.018 * coat, trousers, soles, hair, rng.random() < 0.3, coat, top, legs, shoes, head)


@dataclass(frozen=True, eq=False)
class Person:
    seed: int
    build: Build
    gait: Gait
    outfit: Outfit  # what they usually wear

    @classmethod
    def seeded(cls, seed: int, stature: float | None = None) -> "Person":
        rng = np.random.default_rng([0, seed])
        build = draw_build(rng, stature)
        return cls(seed, build, draw_gait(rng, build), Outfit.seeded(int(rng.integers(2**31))))

    def dressed(self, seed: int, coat: bool = False) -> Outfit:
        """Another day's clothes and shoes, with nearly the same hair."""
        outfit, usual = Outfit.seeded(seed, coat), self.outfit
        hair = 0.7 * usual.hair + 0.3 * outfit.hair
        return replace(outfit, hair=hair, long_hair=usual.long_hair, hair_colour=usual.hair_colour)


def draw_build(rng: np.random.Generator, stature: float | None) -> Build:
    male = rng.random() < 0.5
    drawn = float(np.clip(rng.normal(1.76 if male else 1.63, 0.068), 1.48, 2.0))
    tall = stature or drawn
    bulk = float(np.clip(rng.lognormal(0, 0.16), 0.72, 1.6))  # body mass index, relative to the median
    limbs, size = rng.normal(1, 0.022), (tall / 1.7) ** 0.5

    def length(share: float, spread: float = 0.02) -> float:
        return share * tall * limbs * rng.normal(1, spread)

    def girth(of_men: float, of_women: float, fat: float, spread: float = 0.035) -> float:
        return float((of_men if male else of_women) * size * bulk**fat * rng.normal(1, spread))

    tone = rng.uniform(0.4, 1)
    return Build(
        stature=tall,
        thigh=length(0.24),
        shank=length(0.243),
        ankle=length(0.04),
        foot=length(0.15, 0.03),
        upper_arm=length(0.172),
        forearm=length(0.15),
        neck=0.066 * tall * rng.normal(1, 0.09),
        head=(girth(0.076, 0.074, 0.08), girth(0.098, 0.096, 0.04), girth(0.114, 0.111, 0.03)),
        shoulders=girth(0.185, 0.168, 0.22),
        shoulder_drop=rng.normal(0, 0.008),
        chest=(girth(0.158, 0.143, 0.4), girth(0.118, 0.119, 0.6, 0.05)),
        waist=(girth(0.15, 0.138, 0.65), girth(0.11, 0.1, 0.9, 0.05)),
        hips=(girth(0.169, 0.183, 0.4), girth(0.118, 0.119, 0.55)),
        arm_radius=girth(0.05, 0.045, 0.55),
        thigh_radius=girth(0.088, 0.092, 0.55),
        calf_radius=girth(0.059, 0.058, 0.4),
        neck_radius=girth(0.06, 0.052, 0.35),
        skin=(150 * tone, 175 * tone, 230 * tone),
    )


def draw_gait(rng: np.random.Generator, build: Build) -> Gait:
    typical = np.fft.rfft(np.radians(list(TYPICAL_WAVES.values())))[:, :HARMONICS] / 5
    typical[:, 0] /= 2
    waves = typical * rng.normal(1, 0.07, (len(typical), 1)) + wobble(rng, typical.shape, 1.6)
    sides = waves + wobble(rng, (2, *waves.shape), 0.6)
    sides[:, 3:] *= rng.lognormal(0, 0.2, (2, 1, 1))  # arms are far less alike than legs
    leg = build.thigh + build.shank + build.ankle
    return Gait(
        cadence=0.93 * (0.89 / leg) ** 0.5 * rng.normal(1, 0.055),
        stride=1.56 * leg * rng.normal(1, 0.06),
        waves=sides,
        arm_swing=min(rng.lognormal(0, 0.35), 2.0),
        trunk_lean=rng.normal(0.04, 0.045),
        side_lean=rng.normal(0, 0.015),
        neck_lean=rng.normal(0.28, 0.11),
        elbow_bend=max(rng.normal(0.42, 0.12), 0.15),
        arm_carry=rng.normal(-0.07, 0.05),
        arm_spread=rng.normal(0.11, 0.03) + 1.5 * max(build.hips[0] - build.shoulders, 0),
        step_width=max(rng.normal(0.11, 0.028), 0.05),
        toe_out=rng.normal(0.12, 0.08),
        sway=0.02 * rng.lognormal(0, 0.28),
        pelvis_twist=0.08 * rng.lognormal(0, 0.3),
        shoulder_twist=0.06 * rng.lognormal(0, 0.35),
        trunk_roll=rng.normal(0.018, 0.012),
    )


def wobble(rng: np.random.Generator, shape: tuple[int, ...], degrees: float) -> Array:
    """A random change to waves, weaker in the higher harmonics."""
    change = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    return np.asarray(change * np.radians(degrees) / np.maximum(np.arange(HARMONICS), 1) ** 1.5)


def dye(rng: np.random.Generator, hue: float) -> Colour:
    red, green, blue = colorsys.hsv_to_rgb(hue % 1, rng.uniform(0.45, 0.85), rng.uniform(55, 190))
    return blue, green, red
