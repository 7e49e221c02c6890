"""Pictures as data addresses. Each is made afresh from pixels, so it has no EXIF."""

import base64
import io
from dataclasses import dataclass
from datetime import datetime

from PIL import Image

from firmware.analysis.engine import Engine
from firmware.frames.stills import Still
from vision.geometry import Size

LONGEST_PX = 720
MOST_BYTES = 48_000


@dataclass(frozen=True)
class Photo:
    address: str
    size: Size
    time: datetime | None


def address_of(kind: str, data: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


def embedded(picture: Image.Image, time: datetime | None) -> Photo:
    """Coarser, and then smaller, until it is light enough."""
    size, quality = picture.size, 80
    while True:
        picture.save(jpeg := io.BytesIO(), "JPEG", quality=quality, optimize=True)
        if jpeg.tell() <= MOST_BYTES:
            return Photo(address_of("image/jpeg", jpeg.getvalue()), size, time)
        if quality > 50:
            quality -= 15
        else:
            picture = picture.resize((max(1, picture.width * 7 // 8), max(1, picture.height * 7 // 8)))


def slider_of(engine: Engine, stills: list[Still]) -> list[Photo]:
    """All in the shape of the first. Empty unless two can be read."""
    photos: list[Photo] = []
    for still in stills if len(stills) > 1 else ():
        with engine.feedback.one_file():
            size = photos[0].size if photos else still.size(engine.store, LONGEST_PX)
            photos.append(embedded(Image.fromarray(still.laid(engine.store, size)), still.time))
    return photos if len(photos) > 1 else []
