"""What a photo's EXIF block says. A damaged or absurd value counts as absent, and never costs the photo."""

import math
import re
import struct
import warnings
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from typing import Any, Literal

from PIL import Image as Pillow
from PIL.ExifTags import GPS, IFD, Base

from vision.geometry import Size

North = Literal["true", "magnetic"]

ID_DIGITS = 24
FULL_FRAME_DIAGONAL_MM = math.hypot(36, 24)
NORTHS: dict[str, North] = {"T": "true", "M": "magnetic"}
HYPERFIRE_NOTE, HYPERFIRE_TIME_AT = b"\x01\xf1", 22  # how it starts, and a place in bytes

# Pillow warns of each damaged tag that it skips, without naming the file.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")


def _tags(block: bytes, section: IFD | None = None) -> Mapping[int, Any]:
    with suppress(Exception):  # Pillow raises almost any type on a damaged block
        tags = Pillow.Exif()
        tags.load(block)
        return tags.get_ifd(section) if section else {Base.Orientation: tags.get(Base.Orientation)}
    return {}


def orientation(block: bytes) -> int:
    """From 1 (upright) to 8; from 5 on, width and height change places."""
    value = _tags(block).get(Base.Orientation) if block else None
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def taken(block: bytes) -> datetime | None:
    """When the shutter fired; naive unless the photo itself tells its offset from UTC."""
    tags, by_gps = _tags(block, IFD.Exif), _gps_time(_tags(block, IFD.GPSInfo))
    try:
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", tags[Base.DateTimeOriginal])[:6])
        local = datetime(year, month, day, hour, minute, second)
    except (KeyError, TypeError, ValueError, OverflowError):
        return by_gps or _reconyx_time(tags.get(Base.MakerNote))
    if digits := re.match(r"[0-9]{1,6}", str(tags.get(Base.SubsecTimeOriginal, "")).strip()):
        local = local.replace(microsecond=int(digits[0].ljust(6, "0")))
    with suppress(ValueError):
        offset = str(tags.get(Base.OffsetTimeOriginal)).strip("\0 ")
        return local.replace(tzinfo=datetime.strptime(offset, "%z").tzinfo)
    if by_gps:  # zones lie on quarter hours; any other difference is an old fix or a wrong clock
        quarters = (local.replace(tzinfo=UTC) - by_gps) / timedelta(minutes=15)
        if -48 <= round(quarters) <= 56 and abs(quarters - round(quarters)) < 1 / 15:
            return local.replace(tzinfo=timezone(timedelta(minutes=15 * round(quarters))))
    return local


def _reconyx_time(note: object) -> datetime | None:
    """The HyperFire trail cameras keep the time in their maker's note alone."""
    if isinstance(note, bytes) and note.startswith(HYPERFIRE_NOTE):
        with suppress(struct.error, ValueError):
            second, minute, hour, month, day, year = struct.unpack_from("<6H", note, HYPERFIRE_TIME_AT)
            return datetime(year, month, day, hour, minute, second)
    return None


def _gps_time(tags: Mapping[int, Any]) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        year, month, day = map(int, re.findall(r"\d+", tags[GPS.GPSDateStamp]))
        return datetime(year, month, day, tzinfo=UTC) + timedelta(
            hours=_from_sixtieths(tags[GPS.GPSTimeStamp])
        )
    return None


def _from_sixtieths(parts: Any) -> float:
    whole, minutes, seconds = map(float, parts)
    return whole + minutes / 60 + seconds / 3600


def position(block: bytes) -> tuple[float, float] | None:
    """Latitude and longitude in degrees."""
    tags = _tags(block, IFD.GPSInfo)
    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        north = {"N": 1, "S": -1}[str(tags[GPS.GPSLatitudeRef]).upper()[:1]]
        east = {"E": 1, "W": -1}[str(tags[GPS.GPSLongitudeRef]).upper()[:1]]
        lat, lon = _from_sixtieths(tags[GPS.GPSLatitude]), _from_sixtieths(tags[GPS.GPSLongitude])
        # Cameras without a fix write 0, 0 or the status "void".
        if 0 <= lat <= 90 and 0 <= lon <= 180 and (lat or lon) and tags.get(GPS.GPSStatus) != "V":
            return north * lat, east * lon
    return None


def direction(block: bytes) -> tuple[float, North] | None:
    """Where the lens pointed. With no reference it is of no use: the two norths can be far apart."""
    tags = _tags(block, IFD.GPSInfo)
    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        degrees, north = float(tags[GPS.GPSImgDirection]), str(tags[GPS.GPSImgDirectionRef]).upper()[:1]
        if 0 <= degrees <= 360:
            return degrees % 360, NORTHS[north]
    return None


def frame_id(block: bytes) -> str:
    """The start of the id of the frame that an exported photo is a copy of; empty for any other photo."""
    found = re.fullmatch(
        rf"([0-9a-f]{{{ID_DIGITS}}})0{{8}}", str(_tags(block, IFD.Exif).get(Base.ImageUniqueID))
    )
    return found[1] if found else ""


def accuracy_m(block: bytes) -> float | None:
    with suppress(KeyError, TypeError, ValueError, ArithmeticError):
        metres = float(_tags(block, IFD.GPSInfo)[GPS.GPSHPositioningError])
        return metres if 0 < metres < math.inf else None
    return None


def hfov_deg(block: bytes, size: Size) -> float | None:
    """The 35 mm equivalent focal length is defined by the diagonal, so it holds for any aspect ratio."""
    focal_mm = _tags(block, IFD.Exif).get(Base.FocalLengthIn35mmFilm)
    if not isinstance(focal_mm, int) or not 5 <= focal_mm <= 2000:
        return None
    width_mm = FULL_FRAME_DIAGONAL_MM * size[0] / math.hypot(*size)
    return math.degrees(2 * math.atan(width_mm / 2 / focal_mm))
