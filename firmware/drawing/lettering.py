"""The font of pictures and screens, and names in scripts that it lacks."""

from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import get_ident

from PIL import ImageFont


def font(size_px: int, bold: bool = False) -> ImageFont.FreeTypeFont:
    """DejaVu Sans, which has accents, Greek and Cyrillic. Matplotlib ships it, but is slow to import."""
    return _font(size_px, bold, get_ident())


@lru_cache(64)
def _font(size_px: int, bold: bool, thread: int) -> ImageFont.FreeTypeFont:
    """One for each thread, as FreeType's faces cannot be shared."""
    matplotlib = find_spec("matplotlib")
    assert matplotlib and matplotlib.origin
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    return ImageFont.truetype(Path(matplotlib.origin).parent / "mpl-data/fonts/ttf" / name, size_px)


def legible(text: str) -> str:
    """Letters that would be drawn as empty boxes are spelled in Latin ones."""
    return text if text.isascii() else "".join(map(_spelled, text))


@cache
def _spelled(letter: str) -> str:
    from anyascii import anyascii

    ours, box = (bytes(font(16).getmask(each)) for each in (letter, "\U0010ffff"))
    return anyascii(letter) if ours == box else letter
