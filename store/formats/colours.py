"""The colour of a class, which depends on its name alone and so is the same in every picture."""

import colorsys
import hashlib

from store.names import fold

Colour = tuple[int, int, int]

_NATURAL: dict[str, Colour] = {
    "sky": (125, 195, 250),
    "cloud": (205, 210, 230),
    "water": (25, 85, 200),
    "snow": (245, 245, 250),
    "ice": (175, 240, 240),
    "tree": (20, 105, 45),
    "vegetation": (45, 160, 80),
    "grass": (135, 210, 60),
    "shrub": (110, 130, 35),
    "moss": (70, 195, 150),
    "crop": (200, 205, 50),
    "flower": (245, 120, 200),
    "ground": (175, 130, 80),
    "soil": (115, 70, 35),
    "sand": (235, 210, 145),
    "rock": (130, 115, 105),
    "mountain": (135, 95, 175),
    "road": (80, 80, 90),
    "path": (215, 185, 130),
    "pavement": (160, 160, 165),
    "building": (200, 70, 55),
    "object": (250, 165, 30),
    "person": (230, 30, 130),
    "car": (30, 35, 125),
}


def class_colour(name: str) -> Colour:
    key = fold(name)
    if key in _NATURAL:
        return _NATURAL[key]
    hue, saturation, value = (byte / 255 for byte in hashlib.sha256(key.encode()).digest()[:3])
    red, green, blue = colorsys.hsv_to_rgb(hue, 0.45 + 0.55 * saturation, 0.55 + 0.45 * value)
    return round(255 * red), round(255 * green), round(255 * blue)
