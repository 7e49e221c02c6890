"""What the readers of JPEG and PNG share: limits, turning upright, and room for a large picture."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock

from PIL import Image as Pillow

from store import heap
from store.errors import BadFileError
from vision.geometry import Size

MAX_PIXELS = 120_000_000
MAX_WHOLE_PIXELS = 64_000_000  # of a mask that must be held whole in memory
MAX_COLOUR_PIXELS = 25_000_000  # of a PNG that must be, at four bytes a pixel
LARGE_BYTES = 20_000_000
DAMAGED = "is damaged or half-written"

_ONE_LARGE = RLock()
_TO_UPRIGHT = {
    2: Pillow.Transpose.FLIP_LEFT_RIGHT,
    3: Pillow.Transpose.ROTATE_180,
    4: Pillow.Transpose.FLIP_TOP_BOTTOM,
    5: Pillow.Transpose.TRANSPOSE,
    6: Pillow.Transpose.ROTATE_270,
    7: Pillow.Transpose.TRANSVERSE,
    8: Pillow.Transpose.ROTATE_90,
}


def check_pixels(size: Size, limit: int, name: Path | str, hint: str = "") -> None:
    if size[0] * size[1] > limit:
        raise BadFileError(
            name, f"is {size[0]}x{size[1]}, over the limit of {limit / 1e6:g} megapixels{hint}"
        )


@contextmanager
def room_for(held_bytes: int) -> Iterator[None]:
    """Large pictures take turns, however many threads decode, and each starts with no more than is in use."""
    if held_bytes < LARGE_BYTES:
        yield
        return
    with _ONE_LARGE:
        heap.trim()  # what earlier photos freed is not used for so large a block
        yield


def upright_size(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation >= 5 else size


def upright_rgb(picture: Pillow.Image, orientation: int) -> Pillow.Image:
    if picture.mode != "RGB":
        picture = picture.convert("RGB")
    return picture.transpose(_TO_UPRIGHT[orientation]) if orientation in _TO_UPRIGHT else picture
