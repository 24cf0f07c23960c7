"""A printed board in a simulated room whose lenses do not distort."""

import cv2
import numpy as np

from gaitway.site.calibration import position

BOARD = 'kind = "charuco"\ncolumns = 5\nrows = 7\nsquare_mm = 300\nmarker_mm = 230\ndictionary = "DICT_4X4_50"\n'
SQUARE_M, SQUARE_PX, MARGIN_PX = 0.3, 40, 20
MARKERS = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
PRINT = cv2.aruco.CharucoBoard((5, 7), 300, 230, MARKERS).generateImage((5 * SQUARE_PX, 7 * SQUARE_PX))
PRINT = cv2.cvtColor(cv2.GaussianBlur(np.pad(PRINT, MARGIN_PX, constant_values=255), (0, 0), 0.8), cv2.COLOR_GRAY2BGR)
ON_THE_FLOOR = np.eye(3), np.zeros(3)


def held(rig, number):
    """Its rotation and place: by turns near one camera, and in the middle between two."""
    rng, places = np.random.default_rng(number), [position(camera) for camera in rig.cameras]
    this, following = (places[(number // 2 + n) % len(places)] for n in (0, 1))
    faced, at = (this, 0.4 * this) if number % 2 else ((this + following) / 2, np.zeros(3))
    at = np.array([*at[:2], 1.3]) + rng.normal(0, (0.4, 0.4, 0.1))
    out = (faced - at) / np.linalg.norm(faced - at)
    right = np.cross([0, 0, 1], out) / np.hypot(*out[:2])
    tilt = cv2.Rodrigues(rng.normal(0, 0.35 if number % 2 else 0.12, 3))[0]
    return np.column_stack([right, np.cross(out, right), out]) @ tilt, at


def with_board(images, rig, pose):
    (rotation, at), scale = pose, SQUARE_M / SQUARE_PX
    rows, columns = PRINT.shape[:2]
    flat = np.array([[scale, 0, -scale * (columns - 1) / 2], [0, -scale, scale * (rows - 1) / 2], [0, 0, 1]])
    shown = []
    for image, camera in zip(images, rig.cameras, strict=True):
        shown.append(image.copy())
        if rotation[:, 2] @ (position(camera) - at) > 0:
            turn = cv2.Rodrigues(camera.rvec)[0]
            homography = camera.matrix @ np.column_stack([turn @ rotation[:, :2], turn @ at + camera.tvec]) @ flat
            cv2.warpPerspective(PRINT, homography, image.shape[1::-1], shown[-1], borderMode=cv2.BORDER_TRANSPARENT)
    return tuple(shown)
