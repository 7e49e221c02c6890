"""From the camera's full-range YUV 4:2:0 buffers, which take half the memory of RGB, to pictures."""

from typing import Any

import cv2
import numpy as np

from drivers.devices import Pixels

JPEG_QUALITY = 90
Planes = tuple[Pixels, Pixels, Pixels]  # Y, Cb, Cr


def planes_of(request: Any, stream: str) -> Planes:
    """A copy, without the padding that ends each row. libcamera has the last word on size and format."""
    config, rows = request.config[stream], request.make_array(stream)
    width, height = config["size"]
    if config["format"] != "YUV420":
        raise ValueError(f"it gives {config['format']} and not YUV420. USB cameras are not supported")
    blue, red = rows[height:].reshape(2, height // 2, -1)[:, :, : width // 2]
    return rows[:height, :width], blue, red


def jpeg_of(planes: Planes) -> bytes:
    # Imported late, so that a broken one is first met in picamera2's import, and explained.
    import simplejpeg  # type: ignore[import-untyped]

    return bytes(simplejpeg.encode_jpeg_yuv_planes(*planes, JPEG_QUALITY))


def rgb_of(planes: Planes) -> Pixels:
    # Not COLOR_YUV2RGB_I420: that takes video's range of 16 to 235, and would not match the JPEG.
    luma, blue, red = planes
    size = luma.shape[1], luma.shape[0]
    merged = cv2.merge([luma, cv2.resize(red, size), cv2.resize(blue, size)])
    return np.asarray(cv2.cvtColor(merged, cv2.COLOR_YCrCb2RGB), np.uint8)
