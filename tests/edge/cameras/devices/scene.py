"""What every stand-in camera looks at, so that the contract has one right answer."""

import cv2
import numpy as np

WIDTH, HEIGHT, FPS = 96, 64, 20
FX, FY, CX, CY = 80.0, 81.0, 46.0, 33.0
DEPTH_MM = (2000 + 10 * np.arange(WIDTH) + 3 * np.arange(HEIGHT)[:, None]).astype(np.uint16)
HOLE = np.s_[10:14, 20:30]
DEPTH_MM_WITH_HOLE = DEPTH_MM.copy()
DEPTH_MM_WITH_HOLE[HOLE] = 0
COLOURS = [(200, 60, 60), (60, 200, 60), (60, 60, 200)]  # one for each of a room's cameras, as BGR


def points_mm():
    columns, rows = np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))
    return np.dstack([(columns - CX) / FX, (rows - CY) / FY, np.ones(rows.shape)]) * DEPTH_MM[..., None]


def picture(camera):
    return np.full((HEIGHT, WIDTH, 3), COLOURS[camera], np.uint8)


def jpeg(camera):
    return cv2.imencode(".jpg", picture(camera))[1].tobytes()
