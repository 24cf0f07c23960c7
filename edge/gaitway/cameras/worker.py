"""The process in which a unit's cameras run. `isolation` asks through the socket that is its standard input."""

import ctypes
import os
import pickle
import socket
import sys
import time
from contextlib import closing, suppress
from typing import Any

import cv2

from gaitway.cameras.base import CameraFault
from gaitway.cameras.streams import START_S, Streams

PR_SET_DUMPABLE = 4
REPORT_EVERY_S = 0.25


def serve(link: Any, replies: Any) -> None:
    def send(reply: object) -> None:
        replies.seek(0)
        pickle.dump(reply, replies, protocol=5)
        pickle.dump(None, link)
        link.flush()

    with closing(Streams(pickle.load(link))) as streams:
        try:
            streams.wait(2 * START_S)
            send(streams.intrinsics())
            reported = -REPORT_EVERY_S
            while True:
                frame = streams.read(pickle.load(link))
                if time.monotonic() - reported >= REPORT_EVERY_S:
                    with streams.lock:
                        timing = streams.synchronizer.report(), streams.synchronizer.learnt()
                    reported = time.monotonic()
                send((frame, *timing))
        except CameraFault as fault:
            send(fault)


if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0)  # a core dump would hold pictures
    cv2.setNumThreads(1)
    link = socket.socket(fileno=0).makefile("rwb")
    with suppress(EOFError, ConnectionError):  # the unit has closed its cameras, or died
        serve(link, os.fdopen(int(sys.argv[1]), "r+b", buffering=0))
    os._exit(0)  # an SDK's threads may never end
