"""The makers' figures for each camera, and the sizes and angles that follow from them."""

import math
from typing import NamedTuple

Size = tuple[int, int]  # width, height
USUAL_HFOV_DEG = 55.0  # the HQ camera behind its maker's 6 mm lens
MOST_BINNED_PIXELS = 3_200_000
SMALL_PIXELS = 640 * 480


class Sensor(NamedTuple):
    name: str
    binned: Size | None = None  # the smaller mode that keeps the whole view; most others crop it
    hfov_deg: float | None = None


SENSORS = {
    "ov5647": Sensor("Camera Module 1", (1296, 972), 53.5),
    "imx219": Sensor("Camera Module 2", (1640, 1232), 62.2),
    "imx708": Sensor("Camera Module 3", (2304, 1296), 66.0),
    "imx708_wide": Sensor("Camera Module 3 Wide", (2304, 1296), 102.0),
    "imx477": Sensor("HQ Camera", (2028, 1520)),
}


def sensor_of(model: str) -> Sensor:
    return SENSORS.get(model.removesuffix("_noir"), Sensor("Camera"))


def mode_and_photo(sensor: Sensor, full: Size, binned: bool) -> tuple[Size, Size]:
    """Of an unknown sensor only the full mode is sure to see everything, so its photo is scaled down."""
    mode = sensor.binned if binned and sensor.binned else full
    step = math.ceil(math.sqrt(mode[0] * mode[1] / MOST_BINNED_PIXELS)) if binned else 1
    return mode, (mode[0] // step // 2 * 2, mode[1] // step // 2 * 2)


def small_size(photo: Size) -> Size:
    width = min(photo[0], 32 * round(math.sqrt(SMALL_PIXELS * photo[0] / photo[1]) / 32))
    return width, 2 * round(width * photo[1] / photo[0] / 2)


def cropped_deg(hfov_deg: float, share_of_width: float) -> float:
    return 2 * math.degrees(math.atan(share_of_width * math.tan(math.radians(hfov_deg) / 2)))
