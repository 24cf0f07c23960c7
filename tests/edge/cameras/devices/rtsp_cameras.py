"""Publishing H.264 to mediamtx on loopback. As a program, `PORT` publishes the scene's three cameras."""

import sys
import time
from itertools import count

import av
import cv2

from tests.edge.cameras.devices import scene

LOGIN = "viewer", "p@ss!#word"


def server_settings(port):
    others = "".join(f"{protocol}: false\n" for protocol in ("rtmp", "hls", "webrtc", "srt"))
    users = (
        "authInternalUsers:\n- {user: any, permissions: [{action: publish}]}\n"
        f"- {{user: {LOGIN[0]}, pass: '{LOGIN[1]}', permissions: [{{action: read}}]}}\n"
    )
    return f"rtspAddress: 127.0.0.1:{port}\nrtspTransports: [tcp]\n{others}{users}paths:\n  all_others:\n"


class Publisher:
    def __init__(self, port, name, width, height, fps):
        self._output = av.open(f"rtsp://127.0.0.1:{port}/{name}", "w", "rtsp", options={"rtsp_transport": "tcp"})
        options = {"preset": "ultrafast", "tune": "zerolatency", "g": str(fps), "crf": "25", "threads": "1"}
        self._stream = self._output.add_stream("libx264", fps, options)
        self._stream.width, self._stream.height = width, height

    def send(self, number, image):
        frame = av.VideoFrame.from_ndarray(cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420), "yuv420p")
        frame.pts = number
        self._output.mux(self._stream.encode(frame))


if __name__ == "__main__":
    publishers = [Publisher(sys.argv[1], f"cam{n + 1}", scene.WIDTH, scene.HEIGHT, scene.FPS) for n in range(3)]
    began = time.monotonic()
    for number in count():
        time.sleep(max(began + number / scene.FPS - time.monotonic(), 0))
        for n, publisher in enumerate(publishers):
            publisher.send(number, scene.picture(n))
        if number == 2:
            print("ready", flush=True)
