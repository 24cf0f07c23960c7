"""A room's network cameras."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import SplitResult, quote, urlsplit

import cv2

from gaitway.cameras.base import CameraFault, Opener
from gaitway.cameras.isolation import room_cameras
from gaitway.cameras.source import TABLE, Lens, Picture, RoomSettings, Text
from gaitway.errors import BadInput
from gaitway.events import doc
from gaitway.rig import Rig
from gaitway.site.userfiles import convert

OPTIONS = {
    cv2.CAP_PROP_OPEN_TIMEOUT_MSEC: 12_000,
    cv2.CAP_PROP_READ_TIMEOUT_MSEC: 5_000,
    cv2.CAP_PROP_N_THREADS: 1,  # each further decoding thread holds a frame back
}


class Settings(RoomSettings):
    urls: Annotated[list[Text], doc("One `rtsp://` address for each camera, in the order cam1, cam2…")]
    username: Annotated[Text | None, doc("For every address that has no login of its own.")] = None
    password_file: Annotated[Text | None, doc("A systemd credential, or a file beside the configuration.")] = None


def driver(table: Mapping[str, Any], folder: Path, rig: Rig | None) -> Opener:
    settings = convert(table, Settings, TABLE)
    urls = [parse(url, n) for n, url in enumerate(settings.urls, 1)]
    if len(set(urls)) < len(urls):
        raise BadInput(TABLE, "`urls` lists one camera twice")
    if bool(settings.username) != bool(settings.password_file):
        raise BadInput(TABLE, "`username` and `password_file` go together")
    if settings.username and settings.password_file:
        login = f"{quote(settings.username, safe='')}:{quote(password(settings.password_file, folder), safe='')}"
        urls = [url if url.username else url._replace(netloc=f"{login}@{url.netloc}") for url in urls]
    return room_cameras([partial(Rtsp, url) for url in urls], settings, rig)


def parse(text: str, number: int) -> SplitResult:
    """Its messages never repeat the address, which may hold a password."""
    try:
        url = urlsplit(text.strip())
        if url.scheme in ("rtsp", "rtsps") and url.hostname and url.port != 0:
            return url
    except ValueError:
        pass
    raise BadInput(TABLE, f"address {number} of `urls` is not of the form rtsp://host:port/path")


def password(name: str, folder: Path) -> str:
    """systemd's credential of that name if there is one, or else the file."""
    credential = Path(os.environ.get("CREDENTIALS_DIRECTORY", folder), name)
    path = credential if credential.exists() else folder / name
    try:
        return path.read_text("utf-8-sig").strip("\r\n")
    except (OSError, UnicodeError) as error:
        raise BadInput(path, "the cameras' password cannot be read from this file") from error


class Rtsp:
    lens: Lens | None = None

    def __init__(self, url: SplitResult) -> None:
        os.environ["OPENCV_FFMPEG_CAPTURE_OPTIONS"] = "rtsp_transport;tcp"  # a lost packet would smear the picture
        os.environ["OPENCV_FFMPEG_IS_THREAD_SAFE"] = "1"  # or cameras open one at a time, each until its key frame
        self._host = url.netloc.rpartition("@")[2]
        self._capture = cv2.VideoCapture(url.geturl(), cv2.CAP_FFMPEG, [n for pair in OPTIONS.items() for n in pair])
        if not self._capture.isOpened():
            raise CameraFault(f"{self._host} gives no stream; check the address, the path and the password")

    def grab(self) -> Picture:
        arrived, image = self._capture.read()
        if not arrived:
            raise CameraFault(f"the stream from {self._host} has ended")
        return Picture(self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000, image)

    def close(self) -> None:
        self._capture.release()
