"""A picture of one walk: what the cameras gave, and the bodies that the unit made of it."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure

from gaitway.frames import Array, Frame
from gaitway.pipeline.replay import collect_visits
from gaitway.simulator import Stage, Walker
from gaitway.site import Site
from gaitway.vision.body import Body, Cutout, Sighting

INK, FAINT, OUTLINE = "#30343b", "#d9dce1", "#ff9f1c"
APART_M = 0.9  # between the bodies that are drawn
FACES = (0, 0.62), (1, 0.8), (2, 1.0)  # a cube's three visible faces: the axis of each, and its light


def draw(file: Path, site: Path, stage: Stage, walker: Walker) -> None:
    frames = {frame.time: frame for frame in stage.film(walker)}
    sightings = collect_visits(frames.values(), Site(site).vision(), stage.rig.kind)[0].sightings
    figure = Figure(figsize=(12, 7), dpi=110, layout="constrained")
    above, below = figure.subfigures(2, height_ratios=(1, 1.6), squeeze=False).flat
    views, scene = above.subplots(1, 4), below.subplots()
    shown = spread_out(sightings)
    if stage.rig.kind == "corridor":
        above.suptitle("The depth camera, and the walker that the unit cuts out", color=INK)
        below.suptitle("The same walk in metres: the surface that the camera sees, on a 1 m grid", color=INK)
        for axes, (time, body) in zip(views, shown[-4:], strict=False):
            show_view(axes, frames[time], 0, body.cutouts[0], f"{np.hypot(*body.position):.1f} m from the door")
    else:
        above.suptitle("Four cameras at one moment, and the silhouettes that the unit finds", color=INK)
        below.suptitle("The walker, carved from those silhouettes along the path, on a 1 m grid", color=INK)
        time, body = shown[len(shown) // 2]
        for n, axes in enumerate(views):
            show_view(axes, frames[time], n, body.cutouts[n], stage.rig.cameras[n].name)
    show_bodies(scene, [sighting.body for sighting in shown], np.array([s.body.position for s in sightings]))
    image = io.BytesIO()
    figure.savefig(image, format="png")
    file.write_bytes(image.getvalue())


def spread_out(sightings: Sequence[Sighting]) -> list[Sighting]:
    """Moments at which the whole body was seen."""
    height = np.median([sighting.body.height for sighting in sightings])
    shown: list[Sighting] = []
    for sighting in reversed([s for s in sightings if s.body.whole and s.body.height > 0.93 * height] or sightings):
        if not shown or np.hypot(*np.subtract(sighting.body.position, shown[0].body.position)) > APART_M:
            shown.insert(0, sighting)
    return shown


def show_view(axes: Axes, frame: Frame, camera: int, cutout: Cutout, title: str) -> None:
    image = frame.images[camera]
    axes.imshow(image[..., ::-1] if image.ndim == 3 else np.ma.masked_equal(image, 0), cmap="bone_r")
    inside = np.pad(cutout.pixels > 0, 1)
    rows, columns = (cutout.step * (np.arange(size) - 1) for size in inside.shape)
    axes.autoscale(False)
    axes.contour(cutout.left + columns, cutout.top + rows, inside, [0.5], colors=OUTLINE, linewidths=1.2)
    axes.set_title(title, fontsize=10, color=INK)
    axes.set_axis_off()


def show_bodies(axes: Axes, bodies: Sequence[Body], path: Array) -> None:
    """Each point as a cube, seen from ahead of the walker, to the right and above."""
    heading = np.angle(complex(*(path[-1] - path[0]))) - np.radians(68)
    elevation, (east, north) = np.radians(17), (np.cos(heading), np.sin(heading))
    towards = np.array([east * np.cos(elevation), north * np.cos(elevation), np.sin(elevation)])
    right = np.array([-north, east, 0])
    screen = np.array([right, np.cross(towards, right)]).T

    low, high = np.floor(path.min(axis=0) - 0.5), np.ceil(path.max(axis=0) + 0.5)
    grid = [[(x, low[1]), (x, high[1])] for x in np.arange(low[0], high[0] + 1)]
    grid += [[(low[0], y), (high[0], y)] for y in np.arange(low[1], high[1] + 1)]
    axes.add_collection(LineCollection(list(np.array(grid) @ screen[:2]), colors=FAINT, zorder=0), autolim=False)
    axes.plot(*(path @ screen[:2]).T, color=OUTLINE, linewidth=2, zorder=1)

    points = np.concatenate([body.points for body in bodies])
    halves = np.concatenate([np.full(len(body.points), body.spacing / 2) for body in bodies])
    order = np.argsort(points @ towards)
    points, halves = points[order], halves[order]
    colours = colormaps["viridis"](0.2 + 0.75 * points[:, 2] / points[:, 2].max())[:, :3]
    square = np.array([(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)])
    corners = np.array([np.roll(square, axis, axis=1) * np.sign(towards) for axis, _ in FACES]) @ screen
    faces = (points @ screen)[:, None, None] + halves[:, None, None, None] * corners
    shades = colours[:, None] * np.array([light for _, light in FACES])[:, None]
    cubes = PolyCollection(faces.reshape(-1, 4, 2), color=shades.reshape(-1, 3), linewidths=0.2, zorder=2)
    axes.add_collection(cubes)
    axes.margins(0.04, 0.07)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set_axis_off()
