"""Sharing a hull out among people, without the ghosts that carving makes between them."""

from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway.kernel import F, U, kernel
from gaitway.vision.room.carving import Hull, slopes
from gaitway.vision.room.silhouettes import Sheet
from gaitway.vision.room.space import Space

LEAST_LITRES = 27.0  # the paper's η
UPPER_BODY_M = 0.9
TRUNK_WIDTH_M = 0.27
LEAST_TRUNK_LITRES = 9.0
APART_M = 0.42
REACH_M = 0.65
CORE_M = 0.26
MOST_TRUNKS = 30  # one bit each
ARMS_M = 0.4
OWN_LITRES = 14.0  # a person is, to some camera, at least this much more than the others explain
GRAIN_M = 0.01


class Cover(NamedTuple):
    """The part of a sheet that shows one person."""

    spots: Array
    grain: int  # pixels along a spot's side

    def pixels(self) -> Array:
        return self.spots.repeat(self.grain, 0).repeat(self.grain, 1)


class Share(NamedTuple):
    hull: Hull
    cover: Cover | None = None  # with company
    crowded: bool = False  # every camera sees most of them in line with somebody else


def share_out(space: Space, hull: Hull, sheet: Sheet) -> list[Share]:
    least = LEAST_LITRES / 1000 / space.voxel**3
    if len(hull.voxels) < least:
        return []
    if is_alone(hull.voxels, space.split + round(UPPER_BODY_M / space.voxel), space.voxel):
        return [Share(hull)]
    trunks, owners = find_owners(space, hull.voxels)
    if len(trunks) < 2:
        mine = owners == 0
        shares = [Share(hull if mine.all() else Hull(hull.voxels[mine], hull.cut[mine]))]
    else:
        shares = Crowd(space, hull, sheet, trunks, owners).without_ghosts()
    return [share for share in shares if len(share.hull.voxels) >= least]


@kernel
def is_alone(voxels: Array, waist: int, voxel: float) -> bool:
    """The usual case, quickly: one trunk, and nothing beyond its reach."""
    x = y = upper = 0
    for n in range(len(voxels)):
        high = voxels[n, 2] >= waist
        x, y, upper = x + high * voxels[n, 0], y + high * voxels[n, 1], upper + high
    middle_x, middle_y, apart, beyond = F(x / max(upper, 1)), F(y / max(upper, 1)), 0, 0
    for n in range(len(voxels)):
        distance2 = (F(voxels[n, 0]) - middle_x) ** 2 + (F(voxels[n, 1]) - middle_y) ** 2
        apart += (voxels[n, 2] >= waist) & (distance2 > F((CORE_M / voxel) ** 2))
        beyond += bool(distance2 > F((REACH_M / voxel) ** 2))
    return not beyond and apart * 1000 * voxel**3 < LEAST_TRUNK_LITRES


def find_owners(space: Space, voxels: Array) -> tuple[Array, Array]:
    """Trunks are the peaks of the ground marginal. Each voxel belongs to the nearest, or to none (-1)."""
    litres = 1000 * space.voxel**3
    width = round(TRUNK_WIDTH_M / space.voxel) | 1
    left, top, marginals = flatten(voxels, space.split + round(UPPER_BODY_M / space.voxel), width)
    upper = cv2.boxFilter(marginals[1], -1, (width, width), normalize=False)
    upper[upper < cv2.dilate(upper, np.ones((3, 3)))] = 0  # the slope of a broad shoulder is no second trunk
    trunks: list[tuple[int, int]] = []
    while len(trunks) < MOST_TRUNKS and (peak := cv2.minMaxLoc(upper))[1] * litres >= LEAST_TRUNK_LITRES:
        trunks.append(peak[3][::-1])  # type: ignore[arg-type]
        cv2.circle(upper, peak[3], round(APART_M / space.voxel), 0, -1)
    count, islands = cv2.connectedComponents(cv2.dilate((marginals[0] > 0).view(np.uint8), None))  # type: ignore[call-overload]
    for island in set(range(1, count)) - {islands[trunk] for trunk in trunks}:  # things too low to have a trunk
        mass = marginals[0] * (islands == island)
        if mass.sum() * litres >= LEAST_LITRES and len(trunks) < MOST_TRUNKS:
            trunks.append(divmod(int(mass.argmax()), mass.shape[1]))
    found, owners = np.array(trunks, np.int64).reshape(-1, 2), np.empty(len(voxels), np.int8)
    assign(voxels, left, top, islands, found, REACH_M / space.voxel, owners)
    return found + np.array([left, top]), owners


@kernel
def flatten(voxels: Array, waist: int, margin: int) -> tuple[int, int, Array]:
    """The number of voxels over each spot of floor, in all and above the waist, and where that plan begins."""
    x0, y0, x1, y1 = voxels[0, 0], voxels[0, 1], voxels[0, 0], voxels[0, 1]
    for n in range(len(voxels)):
        x0, y0, x1, y1 = min(x0, voxels[n, 0]), min(y0, voxels[n, 1]), max(x1, voxels[n, 0]), max(y1, voxels[n, 1])
    left, top = x0 - margin, y0 - margin
    marginals = np.zeros((2, x1 - left + margin + 1, y1 - top + margin + 1), F)
    for n in range(len(voxels)):
        marginals[0, voxels[n, 0] - left, voxels[n, 1] - top] += F(1)
        marginals[1, voxels[n, 0] - left, voxels[n, 1] - top] += F(voxels[n, 2] >= waist)
    return left, top, marginals


@kernel
def assign(voxels: Array, left: int, top: int, islands: Array, trunks: Array, reach: float, owners: Array) -> None:
    for n in range(len(voxels)):
        x, y = voxels[n, 0] - left, voxels[n, 1] - top
        owner, nearest = -1, 1 << 30
        for t in range(len(trunks)):
            distance2 = (x - trunks[t, 0]) ** 2 + (y - trunks[t, 1]) ** 2
            if distance2 < nearest and (distance2 <= reach**2 or islands[x, y] == islands[trunks[t, 0], trunks[t, 1]]):
                owner, nearest = t, distance2
        owners[n] = owner


class Crowd:
    """A ghost stands where each camera sees somebody else, so it explains no part of any silhouette."""

    def __init__(self, space: Space, hull: Hull, sheet: Sheet, trunks: Array, owners: Array) -> None:
        self.space, self.hull, self.trunks, self.owners = space, hull, trunks, owners
        self.grain = max(2, round(space.voxel / GRAIN_M))  # pixels
        self.shape = sheet.mask.shape[0] // self.grain + 2, sheet.mask.shape[1] // self.grain + 2
        self.spots = np.empty((len(hull.voxels), len(sheet.windows)), np.uint32)
        tables = space.pixels, space.spans, space.split, sheet.windows
        locate(hull.voxels, *tables, self.grain, self.shape[1], self.spots)

    def without_ghosts(self) -> list[Share]:
        voxels, voxel = self.hull.voxels, self.space.voxel
        real = self._real()
        was_real = np.isin(np.arange(len(self.trunks) + 1), real)[self.owners]
        owners, distances = nearest(voxels, self.trunks[real])
        core = distances <= CORE_M / voxel
        cores, everyone = self._paint(owners, core), self._paint(owners, core | was_real)
        # Away from a trunk, a voxel is a limb only if it is joined to one, and is not explained by other people.
        outer = np.flatnonzero(~core & (was_real | (distances <= REACH_M / voxel)))
        spots = self.spots[outer]
        others = everyone[spots] & ~np.left_shift(1, owners[outer, None], dtype=np.int32)
        explained = ((cores[spots] | others != 0) | (spots == 0)).all(axis=1) & others.any(axis=1)
        outer = outer[~explained]
        keep = grow(voxels, core, outer[distances[outer].argsort()])
        painted, shares = self._paint(owners, keep).reshape(self.shape), []
        clear = 2 * tally(self.spots, owners, keep, everyone, -1, len(real)) > np.bincount(owners[keep])[:, None]
        for n in range(len(real)):
            mine = np.flatnonzero(keep & (owners == n))
            cover = Cover(painted & (1 << n) != 0, self.grain)
            shares.append(Share(Hull(voxels.take(mine, 0), self.hull.cut[mine]), cover, not clear[n].any()))
        return shares

    def _real(self) -> Array:
        """Strike out the likeliest ghost, until everyone left explains something."""
        owners, distances = nearest(self.hull.voxels, self.trunks)
        core = distances <= CORE_M / self.space.voxel
        painted = self._paint(owners, distances <= ARMS_M / self.space.voxel)
        sizes = np.bincount(owners[core], minlength=len(self.trunks))
        real = np.flatnonzero(sizes)
        while len(real) > 1:
            own = tally(self.spots, owners, core, painted, int(np.sum(1 << real)), len(sizes)).max(axis=1)[real]
            doubtful = own * 1000 * self.space.voxel**3 < OWN_LITRES
            if not doubtful.any():
                break
            merit = 2 * own + sizes[real]
            real = np.delete(real, np.where(doubtful, merit, np.inf).argmin())
        return real

    def _paint(self, owners: Array, chosen: Array) -> Array:
        """A flat, coarse sheet that holds as bits the owners of the chosen voxels on each line of sight."""
        painted = np.zeros(self.shape[0] * self.shape[1], np.int32)
        paint(self.spots, owners, chosen, painted)
        painted[0] = 0
        for by in (1, self.shape[1]):  # a voxel covers more than its centre's spot
            painted[by:-by] |= painted[: -2 * by] | painted[2 * by :]
        return painted


@kernel
def nearest(voxels: Array, trunks: Array) -> tuple[Array, Array]:
    owners, distances = np.empty(len(voxels), np.int8), np.empty(len(voxels), F)
    for n in range(len(voxels)):
        least = 1 << 30
        for t in range(len(trunks)):
            x, y = voxels[n, 0] - trunks[t, 0], voxels[n, 1] - trunks[t, 1]
            if x * x + y * y < least:
                owners[n], least = t, x * x + y * y
        distances[n] = np.sqrt(F(least))
    return owners, distances


@kernel
def locate(
    voxels: Array, pixels: Array, spans: Array, split: int, windows: Array, grain: int, stride: int, spots: Array
) -> None:
    """Each voxel's place in each camera's part of a flat, coarse sheet; 0 where it is unseen."""
    inner, first = F(1 / split), 0
    while first < len(voxels):  # the voxels of a cell follow one another
        i, j, k = voxels[first, 0] // split, voxels[first, 1] // split, voxels[first, 2] // split
        x0, y0, z0, end = i * split, j * split, k * split, first
        while end < len(voxels) and max(U(voxels[end, 0] - x0), U(voxels[end, 1] - y0), U(voxels[end, 2] - z0)) < U(
            split
        ):
            end += 1
        for c in range(len(windows)):
            (ux, uy, uz), (vx, vy, vz) = (
                slopes(pixels, i, j, k, c, np.int64(0)),
                slopes(pixels, i, j, k, c, np.int64(1)),
            )
            u, v = pixels[i, j, k, c, 0] + F(0.5 - windows[c, 0]), pixels[i, j, k, c, 1] + F(0.5 - windows[c, 1])
            for n in range(first, end):
                x = (F(voxels[n, 0] - x0) + F(0.5)) * inner - F(0.5)
                y = (F(voxels[n, 1] - y0) + F(0.5)) * inner - F(0.5)
                z = (F(voxels[n, 2] - z0) + F(0.5)) * inner - F(0.5)
                column = min(max(u + ux * x + uy * y + uz * z, F(0)), F(windows[c, 2]))
                row = min(max(v + vx * x + vy * y + vz * z, F(0)), F(windows[c, 3])) + F(windows[c, 4])
                spots[n, c] = (spans[i, j, k, c] > 0) * (int(row / F(grain)) * stride + int(column / F(grain)))
        first = end


@kernel
def paint(spots: Array, owners: Array, chosen: Array, painted: Array) -> None:
    for n in range(len(spots)):
        for c in range(spots.shape[1]):
            painted[spots[n, c]] |= chosen[n] << owners[n]


@kernel
def tally(spots: Array, owners: Array, chosen: Array, painted: Array, rivals: int, people: int) -> Array:
    """[people, cameras]: how many of each one's chosen voxels are in line with none of the `rivals`, given as bits."""
    counts = np.zeros((people, spots.shape[1]), np.int64)
    for n in range(len(spots)):
        for c in range(spots.shape[1] if chosen[n] else 0):
            counts[owners[n], c] += (spots[n, c] > 0) & (painted[spots[n, c]] & rivals & ~(1 << owners[n]) == 0)
    return counts


def grow(voxels: Array, seeds: Array, order: Array) -> Array:
    """The seeds, and those of the voxels in `order` that touch one already taken."""
    low = np.array([voxels[:, axis].min() for axis in range(3)]) - 1
    size = [int(voxels[:, axis].max() - low[axis]) + 2 for axis in range(3)]
    taken = seeds.copy()
    take_touching(voxels, low, order, np.zeros(size, np.bool_), taken)
    return taken


@kernel
def take_touching(voxels: Array, low: Array, order: Array, grid: Array, taken: Array) -> None:
    for n in range(len(voxels)):
        grid[voxels[n, 0] - low[0], voxels[n, 1] - low[1], voxels[n, 2] - low[2]] = taken[n]
    for n in order:
        x, y, z = voxels[n, 0] - low[0], voxels[n, 1] - low[1], voxels[n, 2] - low[2]
        for near in range(27):
            taken[n] |= grid[x + near // 9 - 1, y + near // 3 % 3 - 1, z + near % 3 - 1]
        grid[x, y, z] = taken[n]
