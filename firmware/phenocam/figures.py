"""One photo's figures, by PhenoCam's conventions."""

import io
import math
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import ephem
import numpy as np
from PIL.JpegImagePlugin import JpegImageFile

from store.formats.files import blaming
from store.formats.phenocam.lists import NA
from store.formats.phenocam.series import FIGURE_COLUMNS, PERCENTILES
from store.formats.photo import decode
from store.formats.pixels import DAMAGED, MAX_PIXELS
from vision.arrays import Array, Image
from vision.colour_statistics import brightness, colour_statistics

VERSION = 1  # of the figures that a store keeps
BANNER_PX = 30
PICTURE_BRIGHTNESS = (30, 725)  # R + G + B, beyond which a picture is black or white
NO_FIGURES = ",".join([NA] * len(FIGURE_COLUMNS))


def picture_of(jpeg: bytes, path: Path) -> Image:
    """At full size. A monochrome photo has no greenness, so it reads as black and gets no figures."""
    image = decode(jpeg, MAX_PIXELS, path)[0]
    if np.ptp(image[::64, ::64], axis=2).any():  # quicker than reading the header again
        return image
    with blaming(path, DAMAGED):
        return np.zeros_like(image) if JpegImageFile(io.BytesIO(jpeg)).mode == "L" else image


def figures_of(image: Image, masks: Sequence[Array]) -> list[str]:
    """For each mask, the cells of roistats from gcc on."""
    is_blank = not PICTURE_BRIGHTNESS[0] <= brightness(image, BANNER_PX) <= PICTURE_BRIGHTNESS[1]
    return [NO_FIGURES if is_blank else _figures(image, inside) for inside in masks]


def _figures(image: Image, inside: Array) -> str:
    if (found := colour_statistics(image, inside, np.divide(PERCENTILES, 100))) is None:
        return NO_FIGURES
    r, g, b = found.means
    cells = [f"{each / (r + g + b):.5f}" if r + g + b else NA for each in (g, r)]
    for mean, deviation, quantiles in zip(found.means, found.deviations, found.quantiles, strict=True):
        cells += [f"{mean:.5f}", f"{deviation:.5f}", *(f"{each:.0f}" for each in quantiles)]
    return ",".join([*cells, *(f"{each:.5f}" for each in found.correlations)])


def apparent_sun_deg(position: Sequence[float], utc: datetime) -> float:
    """With refraction, from the ephemeris that PhenoCam uses: no other gives its five decimals."""
    observer = ephem.Observer()
    observer.lat, observer.lon = (math.radians(_to_whole_seconds(each)) for each in position)
    observer.date = utc
    return math.degrees(ephem.Sun(observer).alt)


def _to_whole_seconds(angle_deg: float) -> float:
    """PhenoCam cuts a position off there, some 30 m."""
    part, degrees = math.modf(angle_deg)
    part, minutes = math.modf(part * 60)
    return degrees + minutes / 60 + int(part * 60) / 3600
