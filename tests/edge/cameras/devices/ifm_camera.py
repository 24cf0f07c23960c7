"""A program that speaks ifm's XML-RPC and PCIC on loopback: `FAMILY XMLRPC_PORT PCIC_PORT`."""

import json
import select
import socket
import socketserver
import struct
import sys
import threading
import time
from itertools import count
from xmlrpc.server import SimpleXMLRPCRequestHandler, SimpleXMLRPCServer

import numpy as np

from tests.edge.cameras.devices import scene

FAMILY, XMLRPC_PORT, PCIC_PORT = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
FORMATS = {"uint8": 0, "uint16": 2, "int16": 3, "float32": 6}
RADIAL, AMPLITUDE, X, CONFIDENCE, TOF_INFO = 100, 101, 200, 300, 420
RESOLUTION_M = 0.0002
MOUNTING = 0.3, -0.1, 1.2, -1.57, 0.2, 0.5  # left over from life on a vehicle


def images():
    """The hole holds readings, which only the confidence image calls invalid."""
    points = scene.points_mm()
    radial = np.linalg.norm(points, axis=2)
    confidence = (scene.DEPTH_MM_WITH_HOLE == 0) + 48
    if FAMILY == "O3R":
        lens = struct.pack("<I32f", 0, scene.FX, scene.FY, scene.CX + 0.5, scene.CY + 0.5, *[0] * 28)
        info = struct.pack("<I11f", 3, RESOLUTION_M, 1, 1, 1, 1, *MOUNTING) + lens + lens
        info += struct.pack("<3Q4f32s32s", 0, 0, 0, 0, 0, 0, 40, b"standard_range4m", b"IRS2381C")
        planes = {RADIAL: (radial / 1000 / RESOLUTION_M).round(), AMPLITUDE: radial, CONFIDENCE: confidence}
        return {kind: plane.astype("uint16") for kind, plane in planes.items()} | {
            TOF_INFO: np.frombuffer(info, "uint8")[None]
        }
    planes = {RADIAL: radial} | {X + n: points[..., n] for n in range(3)}
    return {
        kind: plane.round().astype("int16") if FAMILY == "O3D" else (plane / 1000).astype("float32")
        for kind, plane in planes.items()
    } | {CONFIDENCE: confidence.astype("uint8")}


def chunk(kind, image, number):
    seconds, nanoseconds = divmod(time.monotonic_ns() + 10**17, 10**9)
    size, form = image.shape[::-1], FORMATS[image.dtype.name]
    header = kind, 48 + image.nbytes, 48, 2, *size, form, 0, number, 0, seconds, nanoseconds
    return struct.pack("<12I", *header) + image.tobytes()


class Pcic(socketserver.BaseRequestHandler):
    def send(self, ticket, body):
        self.request.sendall(b"%sL%09d\r\n%s%s\r\n" % (ticket, len(body) + 6, ticket, body))

    def handle(self):
        planes = images()
        for number in count():
            while select.select([self.request], [], [], 1 / scene.FPS)[0]:
                if not (header := self.request.recv(16, socket.MSG_WAITALL)):
                    return
                self.request.recv(int(header[5:14]), socket.MSG_WAITALL)
                self.send(header[:4], b"*")
            self.send(b"0000", b"star" + b"".join(chunk(*each, number) for each in planes.items()) + b"stop")


class AnyPath(SimpleXMLRPCRequestHandler):
    rpc_paths = ()


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True


pcic = Server(("127.0.0.1", PCIC_PORT), Pcic)
threading.Thread(target=pcic.serve_forever, daemon=True).start()
rpc = SimpleXMLRPCServer(("127.0.0.1", XMLRPC_PORT), AnyPath, logRequests=False)
ports = {"port2": {"data": {"pcicTCPPort": PCIC_PORT}, "info": {"features": {"type": "3D"}}}}
rpc.register_function(lambda *paths: json.dumps({"ports": ports}), "get")
rpc.register_function(lambda: {"IFM_Software": "1.10.13", "Main_Application": "1.10.13"}, "getSWVersion")
print("ready", flush=True)
rpc.serve_forever()
