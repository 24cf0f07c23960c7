"""The printed board: BOARD.toml, where its corners are, and how it looks."""

from pathlib import Path
from typing import Annotated, Literal

import cv2
import msgspec
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.userfiles import read_toml

DEFAULT = """\
# Fits an A0 sheet. After printing, measure a square and correct both lengths.
kind = "charuco"
columns = 5
rows = 7
square_mm = 150
marker_mm = 115
dictionary = "DICT_4X4_50"
"""
DICTIONARIES = {name.upper(): getattr(cv2.aruco, name) for name in dir(cv2.aruco) if name.startswith("DICT_")}

Count = Annotated[int, msgspec.Meta(ge=1, le=40)]
Millimetres = Annotated[float, msgspec.Meta(ge=5, le=2000)]


class Board(msgspec.Struct, frozen=True):
    """Its frame is in metres from its middle: x to the right, y up the print, and z out of the printed side."""

    kind: Literal["charuco", "chessboard", "aruco"]
    columns: Count
    rows: Count
    square_mm: Millimetres  # for `aruco`, from one marker to the next
    marker_mm: Millimetres | None = None
    dictionary: str = "DICT_4X4_1000"  # the smaller 4×4 dictionaries are its first markers
    inverted: bool = False
    legacy: bool = False  # ChArUco as OpenCV drew it before 4.6

    def __post_init__(self) -> None:
        fewest = {"chessboard": 4, "charuco": 3, "aruco": 1}[self.kind]
        if min(self.columns, self.rows) < fewest:
            raise ValueError(f"a {self.kind} board needs at least {fewest} columns and rows")
        if self.kind == "chessboard":
            return
        alone = self.columns == self.rows == 1
        if not alone and (self.marker_mm is None or self.marker_mm >= self.square_mm):
            raise ValueError("`marker_mm` must be given, and be less than `square_mm`")
        needed = self.columns * self.rows // (2 if self.kind == "charuco" else 1)
        if len(self.markers().bytesList) < needed:
            raise ValueError(f"the board has {needed} markers, more than {self.dictionary} holds")

    def markers(self) -> cv2.aruco.Dictionary:
        name = "DICT_" + self.dictionary.strip().upper().removeprefix("DICT_")
        if name not in DICTIONARIES:
            raise ValueError(f"there is no dictionary `{self.dictionary}`; choose from {', '.join(DICTIONARIES)}")
        return cv2.aruco.getPredefinedDictionary(DICTIONARIES[name])

    def charuco(self) -> cv2.aruco.CharucoBoard:
        board = cv2.aruco.CharucoBoard((self.columns, self.rows), self.square_mm, self.marker_mm or 0, self.markers())
        board.setLegacyPattern(self.legacy)
        return board

    @property
    def square(self) -> float:
        return self.square_mm / 1000

    def corners(self) -> Array:
        """[N, 3], in reading order: where four squares meet or, for `aruco`, around each marker."""
        columns, rows = (self.columns, self.rows) if self.kind == "aruco" else (self.columns - 1, self.rows - 1)
        y, x = np.mgrid[:rows, :columns].reshape(2, -1)
        points = np.stack([x - (columns - 1) / 2, (rows - 1) / 2 - y, 0 * x], axis=1) * self.square
        if self.kind != "aruco":
            return np.asarray(points)
        around = np.array([[-1, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]]) * (self.marker_mm or self.square_mm) / 2000
        return np.asarray(points[:, None] + around).reshape(-1, 3)

    def turns(self) -> list[Array]:
        """The rotations [3, 3] after which it looks the same, beginning with none."""
        if self.kind != "chessboard" or (self.columns + self.rows) % 2:
            return [np.eye(3)]
        count = 4 if self.columns == self.rows else 2
        return [cv2.Rodrigues(np.array([0, 0, 2 * np.pi * n / count]))[0].round() for n in range(count)]

    def picture(self, square: int, margin: int) -> Array:
        """Grey levels, with both lengths in pixels."""
        size = self.columns * square, self.rows * square
        if self.kind == "charuco":
            image = self.charuco().generateImage(size)
        elif self.kind == "chessboard":
            white = np.indices((self.rows, self.columns)).sum(axis=0) % 2 * 255
            image = np.kron(white, np.ones((square, square))).astype(np.uint8)
        else:
            gap = round(square * (1 - (self.marker_mm or self.square_mm) / self.square_mm) / 2)
            markers = [self.markers().generateImageMarker(n, square - 2 * gap) for n in range(self.columns * self.rows)]
            cells = [np.pad(marker, gap, constant_values=255) for marker in markers]
            image = np.block([cells[n : n + self.columns] for n in range(0, len(cells), self.columns)])
        image = np.pad(image, margin, constant_values=255)
        return 255 - image if self.inverted else image


def read_board(path: Path) -> Board:
    if not path.exists():
        raise BadInput(path, "there is no such file; `calibrate --print board.pdf` writes one for the standard board")
    return read_toml(path, Board)
