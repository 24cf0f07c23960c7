"""The default method, for both kinds of unit: shape and motion in metres, judged by likelihood ratios."""

from gaitway.methods.base import Method
from gaitway.methods.metric.fusion import match
from gaitway.methods.metric.observer import FASTEST_FPS, WalkObserver

METRIC = Method(("corridor", "room"), WalkObserver, match, FASTEST_FPS.__getitem__)
