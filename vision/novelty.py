"""Whether a view has changed, at a cost that suits asking twice a second."""

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.flow import grey_at

SIZE = (48, 36)
SWAY_PX = 4  # at that size: a twelfth of the width
PLAIN = 1.0  # grey levels of detail, below which there is only noise
ALIKE = 0.5  # the correlation of two gists of one view


def gist(image: Image) -> Array:
    """Its coarse detail. Each row's mean is taken out, since sky over ground is in every view."""
    soft = cv2.GaussianBlur(grey_at(image, SIZE).astype(np.float32), (0, 0), 0.8)
    detail = soft - cv2.GaussianBlur(soft, (0, 0), 4)
    return np.asarray(detail - detail.mean(axis=1, keepdims=True), np.float32)


def is_new(before: Array, now: Array) -> bool:
    """Sway and a change of exposure are no change. Nor is one blank view after another."""
    if max(before.std(), now.std()) < PLAIN:
        return False
    middle = before[SWAY_PX:-SWAY_PX, SWAY_PX:-SWAY_PX]
    return bool(cv2.matchTemplate(now, middle, cv2.TM_CCOEFF_NORMED).max() < ALIKE)
