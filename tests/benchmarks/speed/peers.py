"""What gaitway is timed against. None of it uses gaitway's code."""

from collections import deque

import cv2
import numba
import numpy as np

VOXEL_M, CEILING_M = 0.03, 2.1


def decoded(recording):
    """Reading and decoding, with no checks: the limit."""
    if paths := sorted(recording.glob("*.png")):
        yield from ((cv2.imread(str(path), cv2.IMREAD_UNCHANGED),) for path in paths)
        return
    paths = sorted(recording.glob("cam*.*"))
    videos = [cv2.VideoCapture(str(path), cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1]) for path in paths]
    while True:
        found, images = zip(*(video.read() for video in videos), strict=True)
        if not all(found):
            return
        yield images


class StockCorridor:
    """Difference, components and the paper's four images, in OpenCV and NumPy. It tracks and matches nobody."""

    SIZE = 40, 64

    def __init__(self, rig, background):
        self.scene = np.median([frame.images[0] for frame in background], axis=0).astype(np.uint16)
        (fx, _, cx), (_, fy, cy), _ = rig.cameras[0].matrix
        rows, columns = np.indices(self.scene.shape, np.float32)
        self.slopes = (columns - cx) / fx, (rows - cy) / fy
        self.cycle = deque(maxlen=round(1.2 * rig.fps))
        self.dct = np.array([cv2.dct(row[None])[0] for row in np.eye(8, dtype=np.float32)]).T

    def process(self, images):
        depth = images[0]
        nearer = cv2.subtract(self.scene, depth) * (depth > 0)
        counts = np.bincount(np.minimum(nearer.ravel() // 10, 399))
        peak = counts.argmax()
        rosin = peak + (np.linspace(counts[peak], 0, len(counts) - peak) - counts[peak:]).argmax()
        mask = cv2.morphologyEx((nearer > max(10 * rosin, 100)).view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
        if not mask.any():
            return None
        mask &= np.abs(depth - cv2.mean(depth, mask)[0]) < 1500
        count, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
        if count < 2:
            return None
        largest = 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
        left, top, width, height = stats[largest, :4]
        box = np.s_[top : top + height, left : left + width]
        person = depth[box] * (labels[box] == largest).astype(np.float32)
        stray = off_line(person * self.slopes[0][box], person > 0)
        stray |= off_line((person * self.slopes[1][box]).T, person.T > 0).T
        person[stray] = 0
        if not person.any():
            return None
        self.cycle.append(cv2.resize(person / person[person > 0].mean(), self.SIZE, interpolation=cv2.INTER_NEAREST))
        gde = np.mean(self.cycle, axis=0)
        pgde = gde * gde[: self.SIZE[1] // 5].any(axis=0)
        blocks = np.stack([gde, pgde]).reshape(2, -1, 8, self.SIZE[0] // 8, 8).swapaxes(2, 3)
        return gde, pgde, self.dct @ blocks @ self.dct.T


def off_line(values, present):
    """The paper's line fit, for all rows at once, without its search for the largest group."""
    at, count = np.arange(values.shape[1]) * present, np.maximum(present.sum(1, keepdims=True), 1)
    at, values = ((each - each.sum(1, keepdims=True) / count) * present for each in (at, values))
    slope = (at * values).sum(1, keepdims=True) / np.maximum((at * at).sum(1, keepdims=True), 1)
    return (np.abs(values - slope * at) > 100) & (count > 10)


def projection_table(rig, zone):
    """The centres of the zone's voxels that three cameras see, and each one's pixel in each camera, or -1."""
    low, high = np.append(zone.min(0), 0), np.append(zone.max(0), CEILING_M)
    axes = [np.arange(start + VOXEL_M / 2, end, VOXEL_M) for start, end in zip(low, high, strict=True)]
    centres = np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, 3).astype(np.float32)
    table = []
    for camera in rig.cameras:
        lens = camera.rvec, camera.tvec, camera.matrix, camera.distortion
        parts = np.array_split(centres, len(centres) // 50_000 + 1)  # OpenCV also makes a large Jacobian
        u, v = np.concatenate([cv2.projectPoints(part, *lens)[0][:, 0] for part in parts]).round().T
        inside = (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
        table.append(np.where(inside, v * camera.width + u, -1).astype(np.int32))
    seen = np.count_nonzero(np.array(table) >= 0, axis=0) >= 3
    return centres[seen], np.ascontiguousarray(np.array(table)[:, seen])


class StockRoom:
    """MOG2, morphology and a projection table, in OpenCV and NumPy. It describes, tracks and matches nobody."""

    def __init__(self, background, centres, table):
        self.centres, self.table = centres, table
        self.models = [cv2.createBackgroundSubtractorMOG2() for _ in table]
        for frame in background:
            for model, image in zip(self.models, frame.images, strict=True):
                model.apply(image)

    def masks(self, images):
        masks, square = [], np.ones((3, 3), np.uint8)
        for model, image in zip(self.models, images, strict=True):
            mask = cv2.compare(model.apply(image, learningRate=0.0005), 255, cv2.CMP_EQ)
            masks.append(cv2.morphologyEx(cv2.morphologyEx(mask, cv2.MORPH_OPEN, square), cv2.MORPH_CLOSE, square))
        return masks

    def process(self, images):
        alive = None
        for mask, pixels in zip(self.masks(images), self.table, strict=True):
            inside = np.append(mask, np.uint8(255))  # a camera has no say on what it does not see
            alive = np.flatnonzero(inside[pixels]) if alive is None else alive[inside[pixels[alive]] > 0]
        return self.centres[alive]


@numba.njit
def carve_dense(table, masks):
    """`masks` is [cameras, pixels]."""
    alive, count = np.empty(table.shape[1], np.int32), 0
    for voxel in range(table.shape[1]):
        for camera in range(len(table)):
            if table[camera, voxel] >= 0 and not masks[camera, table[camera, voxel]]:
                break
        else:
            alive[count] = voxel
            count += 1
    return alive[:count]


def carve_open3d(rig, masks, position):
    """Only a box around a person whose position is given, and with no lens distortion."""
    import open3d

    corner = np.append(np.subtract(position, 0.6), 0)
    grid = open3d.geometry.VoxelGrid.create_dense(corner, np.zeros(3), VOXEL_M, 1.2, 1.2, CEILING_M)
    for camera, mask in zip(rig.cameras, masks, strict=True):
        view = open3d.camera.PinholeCameraParameters()
        view.intrinsic = open3d.camera.PinholeCameraIntrinsic(camera.width, camera.height, camera.matrix)
        view.extrinsic = np.vstack([np.column_stack([cv2.Rodrigues(camera.rvec)[0], camera.tvec]), [0, 0, 0, 1]])
        grid.carve_silhouette(open3d.geometry.Image(mask.astype(np.float32)), view, keep_voxels_outside_image=True)
    return grid
