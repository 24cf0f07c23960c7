"""Simulated scenes whose features and events are pinned."""

from dataclasses import replace

import msgspec
import numpy as np

from gaitway.api import Recogniser
from gaitway.simulator import Corridor, Person, Room

STAGES = {"corridor": Corridor(), "room": Room(masks=True)}
MEMBERS = {"ada": 1, "ben": 2}  # name to simulator seed
STRANGER = 9
WALK_SEED = 100  # enrolment uses 1 to 4


def create_scenes():
    """Map each scene's name to its stage and actors."""
    scenes = {}
    for kind, stage in STAGES.items():
        ada = stage.walker(MEMBERS["ada"], WALK_SEED)
        other_outfit = Person.seeded(MEMBERS["ben"]).dressed(1)
        scenes[f"{kind}-member"] = stage, [ada]
        scenes[f"{kind}-other-outfit"] = stage, [stage.walker(MEMBERS["ben"], WALK_SEED, outfit=other_outfit)]
        scenes[f"{kind}-stranger"] = stage, [stage.walker(STRANGER, WALK_SEED)]
        scenes[f"{kind}-30-fps"] = replace(stage, fps=30), [ada]
        follower = stage.walker(STRANGER, WALK_SEED, path=np.add(ada.path, (0, 0.5)), start=1.5)
        scenes[f"{kind}-follower"] = stage, [ada, follower]
    return scenes


def run_scene(release_directory, stage, actors):
    """Return the scene's events, with random visit ids replaced by indices, and the features of each attempt."""
    kind = stage.rig.kind
    recogniser = Recogniser(release_directory / kind, release_directory / f"{kind}.zip")
    features, match_features = [], recogniser.model.match

    def record_features(probe_features):
        features.append(probe_features)
        return match_features(probe_features)

    recogniser.model.match = record_features
    events = [event for frame in stage.film(*actors) for event in recogniser.process(replace(frame, utc=frame.time))]
    events, visit_indices = msgspec.to_builtins(events + recogniser.finish()), {}
    for event in events:
        if "visit" in event:
            event["visit"] = visit_indices.setdefault(event["visit"], len(visit_indices))
    return events, np.concatenate(features)
