"""Photos for a 1-bit screen."""

from PIL import Image, ImageFilter, ImageOps

from firmware.handheld.page import BODY_SIZE
from vision import arrays

STRETCH = 0.4  # in full, it would turn a view of only sky black
GAMMA = 0.75  # e-ink's white is grey, so shadows are lifted


def dithered(image: arrays.Image, size: tuple[int, int] = BODY_SIZE) -> Image.Image:
    """The whole photo, as large as fits."""
    grey = ImageOps.contain(Image.fromarray(image).convert("L"), size)
    grey = Image.blend(grey, ImageOps.autocontrast(grey, 1), STRETCH)
    grey = grey.filter(ImageFilter.UnsharpMask(2, 120, 0))
    return grey.point([round(255 * (level / 255) ** GAMMA) for level in range(256)]).convert("1")
