"""One camera's part of a recording: a video, or a folder of numbered images."""

import os
import re
import struct
import zlib
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from stat import S_ISREG
from statistics import median_low
from typing import Protocol

import cv2
import numpy as np

from gaitway.errors import BadInput
from gaitway.frames import Array
from gaitway.site.naming import by_camera, entries, names_in

IMAGES = {".png", ".tif", ".tiff", ".pgm", ".ppm", ".jpg", ".jpeg", ".bmp"}
VIDEOS = {".mp4", ".avi", ".mkv", ".mov"}
LONGEST_SIDE = 8192
LARGEST_IMAGE_FILE = 256 << 20
SLACK = 2  # frames: recorders stop, and decoders flush, a little apart
ONE_NUMBER = re.compile(r"[^0-9]*([0-9]+(?:\.[0-9]+)?)[^0-9]*")
POSIX_TIMES = 10**9, 4 * 10**9
File = Path | str
PNG = b"\x89PNG\r\n\x1a\n"

# Every failure is reported as one message of ours. Setting either variable brings the library's own back.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
if "OPENCV_LOG_LEVEL" not in os.environ:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


class Footage(Protocol):
    path: Path
    length: int
    fps: float | None  # what the file claims
    lossy: bool

    def read(self, wanted: range, flags: int = cv2.IMREAD_COLOR) -> Iterator[tuple[File, Array]]:
        """Each wanted frame, and the file that it came from. A video is always BGR, and may end `SLACK` short."""


def footage_in(folder: Path) -> dict[str, Footage]:
    """A room's recording, by camera."""
    check_is_directory(folder)
    found = by_camera(path for path in entries(folder) if path.is_dir() or path.suffix.lower() in VIDEOS)
    if not found:
        raise BadInput(folder, "this is not a room's recording: it has no cam1.mp4, cam1.avi, cam1.mkv or cam1/")
    return {name: Images(path) if path.is_dir() else Video(path) for name, path in found.items()}


def check_is_directory(recording_path: Path) -> None:
    if recording_path.is_file():
        cause = "a recording is a folder of 16-bit depth images, or of one video or image folder for each camera"
        raise BadInput(recording_path, f"this is a file; {cause}")
    if not recording_path.is_dir():
        raise BadInput(recording_path, "there is no such recording folder")


def check_size(path: File, width: float, height: float) -> None:
    if max(width, height) > LONGEST_SIDE:
        raise BadInput(path, f"{width:.0f}×{height:.0f} pixels is past the limit of {LONGEST_SIDE} a side")


class Images:
    def __init__(self, folder: Path) -> None:
        self.path = folder
        self.fps: float | None = None
        found = [name for name in names_in(folder) if name[name.rfind(".") :].lower() in IMAGES]
        numbered = sorted((numbers, name) for name in found if (numbers := _numbers(name)))
        if not numbered and len(found) != 1:
            raise BadInput(folder, "this folder holds no numbered images")
        numbered = numbered or [((0,), found[0])]
        counter = _find_frame_counter([numbers for numbers, _ in numbered])
        self.times = None if counter else _parse_times([name for _, name in numbered])
        if self.times:
            numbered = [((index,), name) for index, name in enumerate(sorted(self.times, key=self.times.__getitem__))]
        series = {name: _series(name) for _, name in numbered}
        for (before, first), (after, second) in pairwise(numbered):
            if before == after or series[first] != series[second]:
                raise BadInput(folder, f"{first} and {second} are not of one numbered series; keep one series here")
        self._names = [name for _, name in numbered]
        self.length = len(numbered)
        self.lossy = self._names[0].lower().endswith((".jpg", ".jpeg"))
        # Where names count frames, a gap is a lost frame. Other numbers only give the order.
        self.numbers = counter or list(range(self.length))

    def read(self, wanted: range, flags: int = cv2.IMREAD_COLOR) -> Iterator[tuple[File, Array]]:
        for n in wanted:
            path = f"{self.path}/{self._names[n]}"
            yield path, read_image(path, flags)


def _numbers(name: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"[0-9]+", name.rpartition(".")[0])))


def _series(name: str) -> str:
    return re.sub(r"[0-9]+(\.[0-9]+)?", "#", name.rpartition(".")[0].casefold())


def _parse_times(names: list[str]) -> dict[str, Decimal] | None:
    """Each name's time in seconds, from a decimal such as `1305031102.16.png` or from ms, µs or ns since 1970."""
    matches = [match for name in names if (match := ONE_NUMBER.fullmatch(name.rpartition(".")[0]))]
    if len(matches) < max(len(names), 2):
        return None
    values = [Decimal(match[1]) for match in matches]
    scale = next(
        (scale for scale in (1, 10**3, 10**6, 10**9) if POSIX_TIMES[0] <= values[0] / scale < POSIX_TIMES[1]), 0
    )
    if not (scale or "." in matches[0][1]) or len(set(values)) < len(values):
        return None
    return {name: value / (scale or 1) for name, value in zip(names, values, strict=True)}


def _find_frame_counter(numbers: list[tuple[int, ...]]) -> list[int] | None:
    """The one number that goes up in ones, if there is one."""
    varying = [column for column in zip(*numbers, strict=False) if len(set(column)) > 1]
    is_count = len(varying) == 1 and median_low(after - before for before, after in pairwise(varying[0])) == 1
    return list(varying[0]) if is_count else None


def read_image(path: str, flags: int) -> Array:
    data = _contents(path)
    try:
        image = cv2.imdecode(np.frombuffer(_plain_png(path, data) if data.startswith(PNG) else data, np.uint8), flags)
    except (cv2.error, struct.error):
        image = None
    if image is None:
        raise BadInput(path, "this image is damaged, cut short or too large")
    return image


def _contents(path: str) -> bytes:
    """By system calls alone: caches go cold between a camera's frames, and then a `Path` is slow."""
    try:
        file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # a pipe must not hold it up
    except OSError as error:
        raise BadInput(path, f"this image cannot be read: {error.strerror}") from error
    try:
        if not S_ISREG((found := os.fstat(file)).st_mode) or found.st_size > LARGEST_IMAGE_FILE:
            raise BadInput(path, f"this is not an image file of at most {LARGEST_IMAGE_FILE >> 20} MB")
        return os.read(file, found.st_size)
    finally:
        os.close(file)


def _plain_png(path: str, data: bytes) -> bytes:
    """Only the chunks that hold pixels, checked: libpng prints its own complaints, whatever OpenCV's log level."""
    check_size(path, *struct.unpack_from(">II", data, 16))
    view, at, kind = memoryview(data), len(PNG), b""
    chunks = [view[:at]]
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", data, at)
        end = at + size + 12
        if kind.isupper():
            if struct.unpack_from(">I", data, end - 4)[0] != zlib.crc32(view[at + 4 : end - 4]):
                raise BadInput(path, "this image is damaged")
            chunks.append(view[at:end])
        at = end
    return b"".join(chunks)


class Video:
    lossy = True

    def __init__(self, path: Path) -> None:
        """Counts packets without decoding them, so that a video cut short is refused before any of it is used."""
        self.path = path
        video = self._open(cv2.CAP_PROP_FORMAT, -1)
        check_size(path, video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        claimed, rate = video.get(cv2.CAP_PROP_FRAME_COUNT), video.get(cv2.CAP_PROP_FPS)
        self.fps: float | None = rate if rate > 0 else None
        self.length, reached = 0, 0.0
        while video.grab():
            self.length += 1
            reached = max(reached, video.get(cv2.CAP_PROP_POS_MSEC) / 1000 * rate + 1)
        video.release()
        # Some containers give only a duration, so at an uneven rate it is the last frame's time that must reach it.
        if not self.length or max(self.length, reached) < claimed - SLACK:
            raise BadInput(path, f"this video is cut short: it holds {self.length} of its {max(claimed, 0):.0f} frames")

    def _open(self, *settings: int) -> cv2.VideoCapture:
        name = str(self.path.absolute())  # or FFmpeg could take its start for a protocol
        if name != name.encode(errors="replace").decode():
            raise BadInput(self.path, "the path of a video must be valid UTF-8")
        # Decoding threads cost more CPU and memory than they save; recordings are spread over cores instead.
        video = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1, *settings])
        if not video.isOpened():
            raise BadInput(self.path, "this video is cut short, damaged or in a format that cannot be read")
        return video

    def read(self, wanted: range, flags: int = cv2.IMREAD_COLOR) -> Iterator[tuple[File, Array]]:
        video = self._open()
        try:
            for n in range(wanted[-1] + 1):
                if not video.grab():
                    if n and n >= self.length - SLACK:
                        return
                    raise BadInput(self.path, f"this video is damaged at frame {n} of {self.length}")
                if n in wanted:
                    yield self.path, video.retrieve()[1]
        finally:
            video.release()
