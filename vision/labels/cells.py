"""Describe each cell of a levelled photo."""

import cv2
import numpy as np

from vision.arrays import Array
from vision.level import CELL_PX
from vision.network import TAPS
from vision.sight import Sight


def describe(sight: Sight) -> Array:
    rows, columns = sight.levelled.cell_centres().shape[:2]
    parts = []
    for tap in ("blocks.2.2", "blocks.4.1", "blocks.5.2"):
        step = CELL_PX / TAPS[tap]
        warp = np.array([[step, 0, step / 2], [0, step, step / 2]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        part = np.dstack(
            [
                cv2.warpAffine(half, warp, (columns, rows), flags=flags, borderMode=cv2.BORDER_REPLICATE)
                for half in np.split(sight.maps[tap], 2, axis=-1)
            ]
        )
        parts.append(part / np.linalg.norm(part, axis=-1, keepdims=True))
    return np.dstack(parts).reshape(rows * columns, -1)
