"""Pictures that say which way to go."""

import math
from typing import NamedTuple

from PIL import Image, ImageDraw

from firmware.drawing.lettering import font
from firmware.handheld.page import BLACK, BODY_SIZE, LINE_PX, WHITE
from vision.guidance import Advice

SIZE = (BODY_SIZE[0], BODY_SIZE[1] - 2 * LINE_PX)  # leaves two lines for words
INSET_SIZE = (116, SIZE[1] - 4)
RADIUS_PX = 38
BIG_TURN_DEG = 3  # the view is brought back before any step, and trimmed after
ARROW = ((0, -1), (0.75, -0.1), (0.3, -0.1), (0.3, 0.9), (-0.3, 0.9), (-0.3, -0.1), (-0.75, -0.1))
WAYS_DEG = {
    "up": 0,
    "higher": 0,
    "nearer": 0,
    "right": 90,
    "down": 180,
    "lower": 180,
    "farther": 180,
    "left": 270,
}
TURN_VERBS = {"left": "turn ", "right": "turn ", "up": "tilt ", "down": "tilt ", "roll": ""}


class Move(NamedTuple):
    verb: str
    way: str
    words: str


def moves(advice: Advice) -> list[Move]:
    """The most pressing first."""
    sized = sorted(((float(each.split()[-1][:-1]), each) for each in advice.turns), reverse=True)
    turns = [TURN_VERBS[each.split()[0]] + each for _, each in sized]
    big = sum(size_deg >= BIG_TURN_DEG for size_deg, _ in sized)
    said = turns[:big] + advice.steps + turns[big:]
    return [Move(each.split()[0], each.split()[1], each.capitalize()) for each in said]


def pointing(inset: Image.Image, move: Move | None) -> Image.Image:
    """The old photo, and an arrow: solid to aim the camera, hollow to carry it. With no move, a ring."""
    picture, pen = _beside(inset)
    x, y = (INSET_SIZE[0] + SIZE[0]) // 2 + 1, RADIUS_PX + 8
    if move is None:
        pen.circle((x, y), RADIUS_PX - 6, outline=BLACK, width=8)
    elif move.verb == "roll":
        pen.text((x, y), "↻" if move.way == "right" else "↺", BLACK, font(92, bold=True), "mm")
    else:
        _arrow(pen, (x, y), RADIUS_PX, WAYS_DEG[move.way], solid=move.verb in ("turn", "tilt"))
    pen.text((x, SIZE[1] - 6), move.verb.upper() if move else "STILL", BLACK, font(21, bold=True), "ms")
    return picture


def compass(distance: str, way_deg: float, north_is_up: bool) -> Image.Image:
    picture = Image.new("1", SIZE, WHITE)
    pen, middle = ImageDraw.Draw(picture), (48, SIZE[1] // 2 + 8 * north_is_up)
    _arrow(pen, middle, RADIUS_PX if north_is_up else RADIUS_PX + 6, way_deg, solid=True)
    if north_is_up:
        pen.circle(middle, RADIUS_PX + 4, outline=BLACK, width=2)
        pen.text((middle[0], middle[1] - RADIUS_PX - 7), "N", BLACK, font(18, bold=True), "ms")
    text = distance.replace(" ", "\n")
    pen.multiline_text((148, SIZE[1] // 2), text, BLACK, font(34, bold=True), "mm", 2, "center")
    return picture


def sweeping(inset: Image.Image, share: float) -> Image.Image:
    """What to keep in view, which way to go, and how far there is to go."""
    picture, pen = _beside(inset)
    left, right = INSET_SIZE[0] + 6, SIZE[0] - 3
    _arrow(pen, ((left + right) // 2, RADIUS_PX + 8), RADIUS_PX, 90, solid=False)
    pen.rectangle([left, 86, right, 108], outline=BLACK, width=2)
    pen.rectangle([left, 86, left + round(share * 5) * (right - left) // 5, 108], BLACK)
    return picture


def _beside(inset: Image.Image) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    picture = Image.new("1", SIZE, WHITE)
    picture.paste(inset, (2 + (INSET_SIZE[0] - inset.width) // 2, (SIZE[1] - inset.height) // 2))
    return picture, ImageDraw.Draw(picture)


def _arrow(pen: ImageDraw.ImageDraw, at: tuple[int, int], size_px: int, way_deg: float, solid: bool) -> None:
    sin, cos = size_px * math.sin(math.radians(way_deg)), size_px * math.cos(math.radians(way_deg))
    corners = [(at[0] + x * cos - y * sin, at[1] + x * sin + y * cos) for x, y in ARROW]
    pen.polygon(corners, BLACK if solid else WHITE, BLACK, 5)
