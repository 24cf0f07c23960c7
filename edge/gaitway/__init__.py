"""Recognise enrolled people by their walk."""

import os

# onnxruntime reads this when it is first imported, and otherwise sends telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
# OpenCV reads this when it is first imported. It makes a huge image a quick refusal.
os.environ.setdefault("OPENCV_IO_MAX_IMAGE_PIXELS", str(8192 * 8192))
