"""Running a unit's cameras in a process of their own, because an SDK or a stream can hang for ever, or crash."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from gaitway.cameras.base import CameraFault, Opener, Sync
from gaitway.cameras.source import TABLE, DepthSettings, Plan, RoomSettings, Source
from gaitway.cameras.streams import START_S
from gaitway.cameras.timing import Learnt
from gaitway.errors import BadInput
from gaitway.frames import Frame
from gaitway.rig import Calibration, Rig

GRACE_S = 5.0  # for the process to answer
EXIT_S = 2.5
ROOM_CAMERAS = range(3, 17)
QUIET = {"OPENCV_LOG_LEVEL": "SILENT", "OPENCV_FFMPEG_LOGLEVEL": "-8"}  # they would print addresses with passwords


def depth_camera(source: Callable[[], Source], settings: DepthSettings, rig: Rig | None) -> Opener:
    if rig and rig.kind != "corridor":
        raise BadInput(TABLE, "this driver is for a depth camera, and the site is a room")
    return Reopener(Plan({"depth": source}, rig, settings.rotate))


def room_cameras(sources: Sequence[Callable[[], Source]], settings: RoomSettings, rig: Rig | None) -> Opener:
    if rig and rig.kind != "room":
        raise BadInput(TABLE, "this driver is for a room's colour cameras, and the site is a corridor")
    if len(sources) not in ROOM_CAMERAS:
        raise BadInput(TABLE, f"a room needs {ROOM_CAMERAS[0]} to {ROOM_CAMERAS[-1]} cameras, not {len(sources)}")
    names = [camera.name for camera in rig.cameras] if rig else [f"cam{n + 1}" for n in range(len(sources))]
    if len(names) != len(sources):
        raise BadInput(TABLE, f"this lists {len(sources)} cameras, and the site has calibrations for {len(names)}")
    if settings.delays_ms is not None and len(settings.delays_ms) != len(sources):
        raise BadInput(TABLE, "`delays_ms` needs one number for each camera; leave it out to have them measured")
    delays = None if settings.delays_ms is None else [delay / 1000 for delay in settings.delays_ms]
    return Reopener(Plan(dict(zip(names, sources, strict=True)), rig, learnt=Learnt(delays)))


class Reopener:
    """Each opening starts from what the last one had learnt."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._last: IsolatedCamera | None = None

    def __call__(self) -> "IsolatedCamera":
        self._last = IsolatedCamera(replace(self._plan, learnt=self._last.learnt) if self._last else self._plan)
        return self._last


class IsolatedCamera:
    def __init__(self, plan: Plan) -> None:
        self.learnt = plan.learnt
        self._names = ", ".join(plan.sources)
        self._several = len(plan.sources) > 1
        self._sync: Sync | None = None
        self._scratch = tempfile.TemporaryDirectory(prefix="gaitway-camera-")  # SDKs write where they run
        self._socket, theirs = socket.socketpair()
        self._link = self._socket.makefile("rwb")
        # Replies go through memory: a socket would take each frame in dozens of pieces, waking both sides for each.
        self._replies = tempfile.TemporaryFile(buffering=0, dir="/dev/shm")  # noqa: SIM115
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "gaitway.cameras.worker", str(self._replies.fileno())],
                pass_fds=[self._replies.fileno()],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                cwd=self._scratch.name,
                env=os.environ | QUIET,
                start_new_session=True,  # Ctrl-C is for the unit, which then closes its cameras
            )
        try:
            self._intrinsics: tuple[Calibration, ...] | None = self._ask(plan, START_S + GRACE_S)
        except BaseException:
            self.close()
            raise

    def _ask(self, request: object, timeout: float) -> Any:
        try:
            self._socket.settimeout(timeout + GRACE_S)
            pickle.dump(request, self._link)
            self._link.flush()
            pickle.load(self._link)  # which says that the reply is there
            self._replies.seek(0)
            reply = pickle.load(self._replies)
        except TimeoutError as error:
            self.process.kill()
            raise CameraFault(f"{self._names}: the camera's software has hung") from error
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise CameraFault(f"{self._names}: the camera's software has stopped") from error
        if isinstance(reply, CameraFault):
            raise reply
        return reply

    def read(self, timeout: float) -> Frame | None:
        frame, self._sync, self.learnt = self._ask(timeout, timeout)
        return cast(Frame | None, frame)

    def intrinsics(self) -> tuple[Calibration, ...] | None:
        return self._intrinsics

    def sync(self) -> Sync | None:
        return self._sync if self._several else None

    def close(self) -> None:
        with suppress(OSError), self._replies, self._socket, self._link:
            self._socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(EXIT_S)
        self.process.kill()
        self.process.wait()
        self._scratch.cleanup()
