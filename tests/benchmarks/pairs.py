"""Corridor recordings of one walker with another close behind, at a constant gap."""

import math
import sys
from argparse import Namespace
from dataclasses import replace
from importlib import import_module

import numpy as np

from gaitway.frames import Frame
from gaitway.simulator import Person, Walker
from tests.fixtures.outside import SHARED


def create_simulated_pair(leader, follower, gap_m, lateral_offset_m=0.0):
    """Return `leader`, and the person `follower` at the same speed and `gap_m` behind."""
    path = np.add(leader.path, (0, lateral_offset_m))
    scale = math.sqrt(leader.speed / Walker(follower, path, seed=1).speed)  # speed is cadence times stride
    gait = replace(follower.gait, cadence=follower.gait.cadence * scale, stride=follower.gait.stride * scale)
    return leader, Walker(replace(follower, gait=gait), path, seed=1, start=leader.start + gap_m / leader.speed)


def simulate_pairs(stage, seed, count):
    """Yield the gap and frames of `count` pairs who walk exactly in line, which hides the follower most."""
    rng = np.random.default_rng(seed)
    for index in range(count):
        leader_seed, follower_seed = rng.integers(10_000, 900_000, 2).tolist()
        gap_m = rng.uniform(0.3, 1.5)
        leader = stage.walker(leader_seed, path=[[7.4, 0], [-0.3, 0]])
        yield gap_m, stage.film(*create_simulated_pair(leader, Person.seeded(follower_seed), gap_m), seed=index)


def render_pairs(output_directory, seed, count):
    """As `simulate_pairs`, with the bodies, walks and camera of the rendered site that has this `seed`."""
    sys.path.append(str(SHARED / "corpus"))
    corpus = import_module("render")
    options = Namespace(
        people=46, strangers=28, fps=None, finish=0.6, offset=0.0, height=2.0, width=160, stereo=False, noise=4e-4,
        bodies=SHARED / "corpus/bodies.npz", walks=SHARED / "corpus/walks.npz", stranger_walks=None,
    )  # fmt: skip
    rng = np.random.default_rng(seed)
    (output_directory / "calibration").mkdir(parents=True, exist_ok=True)
    scene = corpus.Corridor(output_directory, options, rng)
    people = list(corpus.cast(options, np.random.default_rng([seed, 1])))

    def render_walk(person):
        return corpus.perform(
            scene, person, person.takes[-1], "normal", "straight", person.outfit, rng, corpus.TofSensor
        )

    def render_frames(leader_figures, follower_figures, gap_m):
        for index, leader_figure in enumerate(leader_figures):
            # The two recorded walks differ in speed, so the follower's is shifted in each frame to keep the gap.
            vertices, *appearance = follower_figures[index % len(follower_figures)]
            shift_m = leader_figure[0][:, 0].mean() + gap_m - vertices[:, 0].mean()
            follower_figure = (vertices + np.array([shift_m, 0, 0], vertices.dtype), *appearance)
            yield Frame(index / scene.fps, (scene.sensor.frame([leader_figure, follower_figure], rng),))

    for _ in range(count):
        leader, follower = people[rng.integers(options.people)], people[rng.integers(options.people, len(people))]
        gap_m = rng.uniform(0.3, 1.5)
        yield gap_m, render_frames(render_walk(leader), render_walk(follower), gap_m)
