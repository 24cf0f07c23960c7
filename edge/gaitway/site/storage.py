"""Numbers from an OpenCV FileStorage file."""

import re
from difflib import get_close_matches
from pathlib import Path

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.userfiles import fold, read_text

MOST_NODES = 2000  # OpenCV's parser recurses without a limit


class Storage:
    """`CameraMatrix` and `camera_matrix` are one key."""

    def __init__(self, path: Path) -> None:
        self.path, text = path, read_text(path).strip()
        if len(re.findall(r"[\[{<:]|-(?![0-9.])", text)) > MOST_NODES:
            raise BadInput(path, f"this has more than {MOST_NODES} entries, far too many for a calibration")
        if not text.startswith(("<", "{")):  # editors, and ROS, leave out the header that OpenCV needs
            text = "%YAML:1.0\n" + re.sub(r"(?m)^%YAML.*\n", "", text)
        try:
            self._store = cv2.FileStorage(text + "\n", cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
            keys = self._store.root().keys()
        except (cv2.error, SystemError, UnicodeError) as error:
            cause = f"this is not an OpenCV calibration file in YAML or XML{_complaint(error, text)}"
            raise BadInput(path, cause) from error
        self._keys = {_squeeze(key): key for key in keys}
        if len(self._keys) < len(keys):
            raise BadInput(path, "a key is given twice")

    def __contains__(self, key: str) -> bool:
        return _squeeze(key) in self._keys

    def get_text(self, key: str) -> str:
        return str(self._store.getNode(self._keys[_squeeze(key)]).string()) if key in self else ""

    def number(self, key: str) -> float:
        return float(self.numbers(key, 1)[0])

    def numbers(self, key: str, *sizes: int) -> Array:
        if key not in self:
            near = get_close_matches(_squeeze(key), self._keys, 1, 0.8)
            raise BadInput(self.path, f"`{key}` is missing" + (f"; is `{self._keys[near[0]]}` meant?" if near else ""))
        values = np.array(_flatten(self._store.getNode(self._keys[_squeeze(key)])))
        if len(values) not in sizes or not (abs(values) < 1e12).all():
            wanted = "a number" if sizes == (1,) else f"a matrix of {' or '.join(map(str, sorted(sizes)))} numbers"
            raise BadInput(self.path, f"`{key}` must be {wanted}")
        return values


def _complaint(error: Exception, text: str) -> str:
    """The parser's own, with the line itself: its number counts a header that the file may lack."""
    found = re.search(r"'\((\d+)\): (.*?)!?'$", str(error.__cause__), re.MULTILINE)
    lines = text.split("\n")[: int(found[1])] if found else []
    return f": {found[2]}, at {lines[-1][:60]!r}" if found and lines else ""


def _squeeze(key: str) -> str:
    return fold(key).replace("_", "")


def _flatten(node: cv2.FileNode, depth: int = 3) -> list[float]:
    if node.isInt() or node.isReal():
        return [node.real()]
    if depth and node.isMap():
        return _flatten(node.getNode("data"), depth - 1)
    if depth and node.isSeq() and node.size() <= 16:
        return [value for n in range(node.size()) for value in _flatten(node.at(n), depth - 1)]
    return [np.nan]
