"""The fake camera's sensors, and its frames as picamera2 lays them out."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from drivers.devices import Pixels

Size = tuple[int, int]
Scene = Callable[[Size, float], Pixels]  # from (width, height) and the degrees across, an RGB picture
ROW_BYTES = 64  # rows are padded to a multiple of this


class Chip(NamedTuple):
    hfov_deg: float
    modes: dict[Size, int]  # each mode, and how many of the sensor's columns it sees; the full one last
    motor: bool = False


_IMX708 = {(1536, 864): 3072, (2304, 1296): 4608, (4608, 2592): 4608}
CHIPS = {
    "ov5647": Chip(53.5, {(640, 480): 2560, (1296, 972): 2592, (1920, 1080): 1928, (2592, 1944): 2592}),
    "imx219": Chip(62.2, {(640, 480): 1280, (1640, 1232): 3280, (1920, 1080): 1920, (3280, 2464): 3280}),
    "imx708": Chip(66.0, _IMX708, motor=True),
    "imx708_wide": Chip(102.0, _IMX708, motor=True),
    "imx708_wide_noir": Chip(102.0, _IMX708, motor=True),
    "imx477": Chip(55.0, {(1332, 990): 2664, (2028, 1080): 4056, (2028, 1520): 4056, (4056, 3040): 4056}),
    "imx519": Chip(66.0, {(1920, 1080): 3840, (2328, 1748): 4656, (4656, 3496): 4656}),
}
BARS = np.array([[(200, 30, 30), (30, 200, 30), (30, 30, 200), (25, 25, 25), (230, 230, 230)]], np.uint8)


def colour_bars(size: Size, hfov_deg: float) -> Pixels:
    return np.asarray(cv2.resize(BARS, size, interpolation=cv2.INTER_NEAREST), np.uint8)


def stride_of(width: int) -> int:
    return -(-width // ROW_BYTES) * ROW_BYTES


class Request:
    """One exposure. Its picture is drawn only if it is asked for."""

    def __init__(
        self, config: dict[str, Any], metadata: dict[str, Any], draw: Callable[[Size], Pixels]
    ) -> None:
        self.config, self._metadata, self._draw = config, metadata, draw
        self._picture: Pixels | None = None
        self.released = False

    def get_metadata(self) -> dict[str, Any]:
        self._check_held()
        return dict(self._metadata)

    def make_array(self, name: str) -> Pixels:
        self._check_held()
        if not self.config.get(name):
            raise RuntimeError(f"Stream {name!r} is not defined")
        width, height = size = self.config[name]["size"]
        if self._picture is None:
            self._picture = self._draw(size)
        luma, red, blue = cv2.split(cv2.cvtColor(cv2.resize(self._picture, size), cv2.COLOR_RGB2YCrCb))
        stride = stride_of(width)
        rows = np.zeros((height * 3 // 2, stride), np.uint8)
        rows[:height, :width] = luma
        for plane, colour in zip(rows[height:].reshape(2, height // 2, -1), (blue, red), strict=True):
            plane[:, : width // 2] = cv2.resize(colour, (width // 2, height // 2))
        return rows

    def release(self) -> None:
        self._check_held()
        self.released = True

    def _check_held(self) -> None:
        if self.released:
            raise RuntimeError("the request has been released")
