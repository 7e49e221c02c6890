"""Writing a photo's time, position and bearing into its EXIF block."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from PIL import Image as Pillow
from PIL.ExifTags import GPS, IFD, Base
from PIL.TiffImagePlugin import IFDRational

from store.formats import exif

_TIME_TAGS = Base.DateTimeOriginal, Base.SubsecTimeOriginal, Base.OffsetTimeOriginal


@dataclass(frozen=True)
class Geotag:
    time: datetime | None
    position: tuple[float, float] | None
    accuracy_m: float | None
    bearing: tuple[float, exif.North] | None
    frame_id: str = ""  # so that importing the copy makes no second frame

    def written_into(self, block: bytes) -> bytes:
        """The camera's other tags stay, unless they are too damaged to be written again."""
        with suppress(Exception):  # Pillow raises almost any type on a damaged block
            tags = Pillow.Exif()
            tags.load(block)
            return self._filled(tags, is_same_spot=exif.position(block) == self.position)
        tags = Pillow.Exif()
        tags[Base.Orientation] = exif.orientation(block)
        return self._filled(tags, is_same_spot=False)

    def _filled(self, tags: Pillow.Exif, is_same_spot: bool) -> bytes:
        # A maker's note points into the old block, and would be read as nonsense from the new one.
        details = {
            tag: value
            for tag, value in tags.get_ifd(IFD.Exif).items()
            if tag not in (*_TIME_TAGS, Base.MakerNote)
        }
        if self.frame_id:
            details[Base.ImageUniqueID] = self.frame_id[: exif.ID_DIGITS].ljust(32, "0")
        old = tags.get_ifd(IFD.GPSInfo) if is_same_spot else {}
        gps = {tag: old[tag] for tag in (GPS.GPSAltitudeRef, GPS.GPSAltitude) if tag in old} | self._gps()
        for section, values in ((IFD.Exif, details | self._times()), (IFD.GPSInfo, gps)):
            tags.get_ifd(section).clear()
            tags.get_ifd(section).update(values)
            tags[section] = values
        return tags.tobytes()

    def _times(self) -> dict[int, Any]:
        if (time := self.time) is None:
            return {}
        text = time.isoformat(" ", "milliseconds")
        parts = text[:19].replace("-", ":"), text[20:23], text[23:29]
        return {tag: part for tag, part in zip(_TIME_TAGS, parts, strict=True) if part}

    def _gps(self) -> dict[Any, Any]:
        tags: dict[int, Any] = {GPS.GPSVersionID: bytes([2, 3, 0, 0])}
        if self.position:
            lat, lon = self.position
            tags[GPS.GPSLatitudeRef], tags[GPS.GPSLatitude] = "NS"[lat < 0], _sixtieths(abs(lat))
            tags[GPS.GPSLongitudeRef], tags[GPS.GPSLongitude] = "EW"[lon < 0], _sixtieths(abs(lon))
            if self.accuracy_m:
                tags[GPS.GPSHPositioningError] = IFDRational(round(self.accuracy_m * 10), 10)
            if self.time and self.time.tzinfo:
                utc = self.time.astimezone(UTC)
                seconds = IFDRational(utc.second * 1000 + utc.microsecond // 1000, 1000)
                tags[GPS.GPSDateStamp] = f"{utc:%Y:%m:%d}"
                tags[GPS.GPSTimeStamp] = IFDRational(utc.hour), IFDRational(utc.minute), seconds
        if self.bearing:
            tags[GPS.GPSImgDirection] = IFDRational(round(self.bearing[0] * 100) % 36_000, 100)
            tags[GPS.GPSImgDirectionRef] = "T" if self.bearing[1] == "true" else "M"
        return tags


def _sixtieths(degrees: float) -> tuple[IFDRational, ...]:
    minutes, parts = divmod(round(degrees * 3600 * 10_000), 60 * 10_000)
    return IFDRational(minutes // 60), IFDRational(minutes % 60), IFDRational(parts, 10_000)
