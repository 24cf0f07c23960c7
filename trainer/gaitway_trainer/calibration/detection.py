"""Finding the board's corners in an image."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from gaitway.frames import Array
from gaitway_trainer.calibration.board import Board

FEWEST_CORNERS = 6
SEARCH_WIDTH = 1280  # chessboards are looked for at this size at most, and measured at full size
FLAT_SQUARE = 32  # pixels, in the straightened copy
CROP = 720  # pixels across an enlarged part of the image


class Corners(NamedTuple):
    points: Array  # [N, 3] on the board
    pixels: Array  # [N, 2]


class Detector:
    def __init__(self, board: Board) -> None:
        self.board, self.points = board, board.corners()
        if board.kind == "charuco":
            self._charuco = cv2.aruco.CharucoDetector(board.charuco())
        elif board.kind == "aruco":
            self._aruco = cv2.aruco.ArucoDetector(board.markers())
        self._mirrored = False

    def find(self, grey: Array) -> Corners | None:
        """A board with markers may have its mirror image on its back, so that facing cameras see it at once."""
        grey = 255 - grey if self.board.inverted else grey
        found = None
        for mirrored in (False,) if self.board.kind == "chessboard" else (self._mirrored, not self._mirrored):
            other = self._rough(cv2.flip(grey, 1) if mirrored else grey)
            if other and (found is None or len(other.points) > len(found.points)):
                pixels = other.pixels * (-1, 1) + (grey.shape[1] - 1, 0) if mirrored else other.pixels
                found, self._mirrored = Corners(other.points, pixels), mirrored
            if found and len(found.points) > len(self.points) / 2:
                break
        return found and self._sharpen(grey, found)

    def find_on_floor(self, grey: Array) -> Corners | None:
        """There it is small and foreshortened, so likely places are also tried enlarged and stretched."""
        grey = 255 - grey if self.board.inverted else grey
        best = None
        for warp, size in _enlargements(grey):
            found = self._rough(cv2.warpAffine(grey, warp, size, flags=cv2.INTER_CUBIC), hard=True)
            if found and (best is None or len(found.points) > len(best.points)):
                pixels = cv2.transform(found.pixels[None], cv2.invertAffineTransform(warp))[0]
                best = self._sharpen(grey, Corners(found.points, pixels)) or best
            if best and len(best.points) == len(self.points):
                break
        return best

    def _rough(self, grey: Array, hard: bool = False) -> Corners | None:
        if self.board.kind == "chessboard":
            return self._chessboard(grey, hard)
        if self.board.kind == "charuco":
            pixels, ids, _, _ = self._charuco.detectBoard(grey)
        else:
            squares, markers, _ = self._aruco.detectMarkers(grey)
            ids = None if markers is None else 4 * markers.reshape(-1, 1) + np.arange(4)
            pixels = np.array(squares)
        if ids is None:
            return None
        which = np.asarray(ids, int).ravel()
        ours = (which < len(self.points)) & (np.bincount(which)[which] == 1)
        return self._enough(Corners(self.points[which[ours]], pixels.reshape(-1, 2)[ours].astype(float)))

    def _enough(self, corners: Corners) -> Corners | None:
        """Corners on a line, or all but one of them, fix no pose."""
        if len(corners.points) < min(FEWEST_CORNERS, len(self.points)):
            return None
        x, y = ((corners.points - corners.points.mean(axis=0))[:, :2] / self.board.square).T
        terms = np.stack([x, y, np.ones_like(x)], axis=1)
        zeros = np.zeros_like(terms)
        homography = np.block([[terms, zeros, x[:, None] * terms[:, :2]], [zeros, terms, y[:, None] * terms[:, :2]]])
        return corners if np.linalg.matrix_rank(homography, 1e-6) == 8 else None

    def _chessboard(self, grey: Array, hard: bool) -> Corners | None:
        shape = self.board.columns - 1, self.board.rows - 1
        shrink = -(-max(grey.shape) // SEARCH_WIDTH)
        small = cv2.resize(grey, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        found, pixels = cv2.findChessboardCornersSB(small, shape, flags=cv2.CALIB_CB_EXHAUSTIVE * hard)
        if hard and not found:
            found, pixels = cv2.findChessboardCorners(small, shape)
        if not found:
            return None
        grid = (pixels.reshape(*shape[::-1], 2).astype(float) + 0.5) * shrink - 0.5
        if np.linalg.det([grid[0, -1] - grid[0, 0], grid[-1, 0] - grid[0, 0]]) < 0:  # as if from behind
            grid = grid[::-1]
        x, y = ((grid[:-1, :-1] + grid[1:, 1:]) / 2).round().astype(int).T
        like_first = np.indices(x.shape).sum(axis=0) % 2 == 0
        if len(self.board.turns()) == 1 and grey[y, x][like_first].mean() > grey[y, x][~like_first].mean():
            grid = grid[::-1, ::-1]  # the top left square is black
        return Corners(self.points, grid.reshape(-1, 2))

    def _sharpen(self, grey: Array, rough: Corners) -> Corners | None:
        """Measures each corner again in a straightened copy, where one window suits every distance and tilt."""
        nominal = rough.points[:, :2] / self.board.square * FLAT_SQUARE
        nominal += FLAT_SQUARE - nominal.min(axis=0)
        to_image = cv2.findHomography(nominal, rough.pixels)[0]
        if to_image is None:
            return None
        size = (nominal.max(axis=0) + FLAT_SQUARE).astype(int).tolist()
        flat = cv2.warpPerspective(
            grey.astype(np.float32), to_image, size, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        )
        start = cv2.perspectiveTransform(rough.pixels[None], np.linalg.inv(to_image))[0].astype(np.float32)
        if np.abs(start - nominal).max() > 0.7 * FLAT_SQUARE:  # more than any lens bends: a corner was misread
            return None
        if self.board.kind == "aruco":
            stop = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.005
            sharp = _unshrunk(cv2.cornerSubPix(flat, start, (FLAT_SQUARE // 10,) * 2, (-1, -1), stop), nominal)
        elif self.board.kind == "charuco":  # up to the markers, whose codes are not symmetric
            clear = 1 - 0.8 * (self.board.marker_mm or 0) / self.board.square_mm
            sharp = _centres_of_symmetry(cv2.GaussianBlur(flat, (0, 0), 1), start, max(clear / 2, 0.1) * FLAT_SQUARE)
        else:  # a rough corner may be half way to the next, so each starts where its neighbours put it
            x, y = rough.points[:, :2].T
            terms = np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)
            start = terms @ np.linalg.lstsq(terms, start)[0]
            sharp = _centres_of_symmetry(cv2.GaussianBlur(flat, (0, 0), 2), start, 0.55 * FLAT_SQUARE)
        return Corners(rough.points, cv2.perspectiveTransform(sharp.reshape(1, -1, 2).astype(float), to_image)[0])


def _unshrunk(corners: Array, nominal: Array) -> Array:
    """Blur rounds a marker's corners inwards. Its centre stays, so the centres give the scale."""
    found, printed = corners.reshape(-1, 4, 2), nominal.reshape(-1, 4, 2)
    centres, places = found.mean(1, keepdims=True), printed.mean(1, keepdims=True)

    def scale(seen: Array, true: Array) -> Array:
        return np.asarray((seen * true).sum((0, 1)) / np.maximum((true * true).sum((0, 1)), 1))

    pitch, size = scale(centres - centres.mean(0), places - places.mean(0)), scale(found - centres, printed - places)
    several = np.ptp(places, axis=(0, 1)) > 1  # along each axis
    return np.asarray(centres + (found - centres) * np.where(several, pitch / size, 1)).reshape(-1, 2)


def _centres_of_symmetry(image: Array, start: Array, reach: float) -> Array:
    """Squares meet in a pattern that is the same turned half round, even when glare parts the black ones."""
    offsets = np.mgrid[-1:1:11j, 0:1:6j].reshape(2, -1).T * reach
    layers = cv2.merge([image, cv2.Sobel(image, -1, 1, 0, scale=1 / 8), cv2.Sobel(image, -1, 0, 1, scale=1 / 8)])
    centres = start.astype(float)
    for _ in range(10):
        here, opposite = (
            cv2.remap(layers, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
            for places in np.array([centres[:, None] + offsets, centres[:, None] - offsets], np.float32)
        )
        difference, slope = np.split((here - opposite).astype(float), [1], axis=2)
        step = np.linalg.solve(slope.mT @ slope + np.eye(2), slope.mT @ difference)[..., 0]
        centres -= step.clip(-reach / 3, reach / 3)
    return centres


def _enlargements(grey: Array) -> Iterator[tuple[Array, tuple[int, int]]]:
    """Affine maps and their image sizes: the whole view, then the places that are thickest with saddle points."""
    yield np.eye(2, 3), (grey.shape[1], grey.shape[0])
    width = max(grey.shape)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), width / 800)
    xx, yy, xy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (0, 2), (1, 1)))
    saddles = cv2.blur(np.maximum(xy * xy - xx * yy, 0), (width // 12, width // 24))
    for _ in range(3):
        middle = np.array(cv2.minMaxLoc(saddles)[3])
        cv2.circle(saddles, middle.tolist(), width // 8, 0, -1)
        for share in (0.35, 0.2, 0.6):
            for stretch in ((1, 2), (1, 3), (1, 1.4), (1, 1), (2, 1)):  # the last for a camera on its side
                scale = np.array(stretch) * CROP / (share * width)
                yield np.column_stack([np.diag(scale), CROP / 2 - scale * middle]), (CROP, CROP)
