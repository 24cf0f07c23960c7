"""Reads the camera on its own thread, so that slow processing drops frames and never falls behind."""

import math
import threading
import time
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from gaitway.cameras.base import Opener, Sync, Synchronizing
from gaitway.daemon.problems import unexpected
from gaitway.errors import GaitwayError
from gaitway.frames import Frame
from gaitway.rig import Rig

BACKLOG_S = 0.3  # rides out a hiccup, and leaves a name most of its life
BACKLOG_BYTES = 40 * 2**20
READ_S = 0.2
REOPEN_AFTER_S = 6.0  # with no frame
RETRY_S = 1.0


class Capture:
    def __init__(self, opener: Opener, rig: Rig, after: "Capture | None" = None) -> None:
        """It waits for the capture that it comes `after` to let go of the device."""
        self.fault: str | None = None  # why the camera is not open
        self.dropped: int = after.dropped if after else 0
        self.began = self.alive = time.monotonic()
        self.latest: float | None = None  # when a frame last came
        self._opener = opener
        self._syncing: Synchronizing | None = None
        frame_bytes = 3 * sum(camera.width * camera.height for camera in rig.cameras)
        self._room = max(2, min(math.ceil(BACKLOG_S * rig.fps), BACKLOG_BYTES // frame_bytes))
        self._frames: SimpleQueue[Frame] = SimpleQueue()
        self._reopen = self._closing = False
        self._before: threading.Thread | None = after._thread if after else None
        self._thread: threading.Thread = threading.Thread(target=self._run, name="capture", daemon=True)
        self._thread.start()

    def take(self, timeout: float) -> Frame | None:
        try:
            return self._frames.get(timeout=timeout)
        except Empty:
            return None

    def sync(self) -> Sync | None:
        camera = self._syncing
        return camera.sync() if camera else None

    def reopen(self) -> None:
        self._reopen = True

    def close(self, timeout: float = 0.0) -> None:
        self._closing = True
        self._thread.join(timeout)

    def _run(self) -> None:
        if self._before:
            self._before.join()
        while not self._closing:
            try:
                self._read()
                continue
            except (GaitwayError, OSError) as error:
                self.fault = str(error)
            except Exception as error:  # a vendor's SDK may raise anything
                self.fault = unexpected(error)
            self._syncing, self.alive = None, time.monotonic()
            time.sleep(RETRY_S)

    def _read(self) -> None:
        with closing(self._opener()) as camera:
            self._syncing = camera if isinstance(camera, Synchronizing) else None
            self._reopen, heard = False, time.monotonic()
            while not (self._closing or self._reopen) and self.alive - heard < REOPEN_AFTER_S:
                frame = camera.read(READ_S)
                self.alive = time.monotonic()
                if frame is None:
                    continue
                self.latest = heard = self.alive
                self.fault = None
                if self._frames.qsize() >= self._room:
                    with suppress(Empty):
                        self._frames.get_nowait()
                        self.dropped += 1
                self._frames.put(frame)
