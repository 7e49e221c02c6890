"""What is on the screen: a title, a picture or some words, and each key's meaning beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from PIL import Image, ImageDraw

from drivers.devices import KEYS, SCREEN_SIZE
from firmware.drawing.lettering import font, legible

BLACK, WHITE = 0, 255
KEY_WIDTH_PX, TITLE_PX, LINE_PX = 64, 22, 19
KEY_FONT_PX, TEXT_FONT_PX = 13, 15
BODY_SIZE = (SCREEN_SIZE[0] - KEY_WIDTH_PX, SCREEN_SIZE[1] - TITLE_PX)
MOST_LINES = BODY_SIZE[1] // LINE_PX
MARGIN_PX = 4


@dataclass(frozen=True)
class Key:
    label: str  # up to about seven letters
    about: object = None  # what it acts on. A press counts only if the page seen had the same
    repeats: bool = False  # while held


@dataclass(frozen=True)
class Page:
    title: str
    keys: Sequence[Key | str | None]  # from the top
    lines: Sequence[str] = ()  # wrapped to fit; at the foot of the picture, if there is one
    picture: Image.Image | None = None  # 1-bit, at most BODY_SIZE
    chosen: int | None = None  # a line to mark, as in a list; lines are then cut, not wrapped
    notice: str = ""  # over the last line, for a moment

    def key(self, number: int) -> Key | None:
        key = self.keys[number] if number < len(self.keys) else None
        return Key(key) if isinstance(key, str) else key


def draw(page: Page) -> Image.Image:
    screen = Image.new("1", SCREEN_SIZE, WHITE)
    pen = ImageDraw.Draw(screen)
    width, height = SCREEN_SIZE
    room_px = BODY_SIZE[0] - 2 * MARGIN_PX
    lines = [cut(each, room_px) for each in page.lines]
    if page.chosen is None:
        lines = [part for each in page.lines for part in wrapped(each, room_px)]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES - 1 :] = [cut(" ".join(lines[MOST_LINES - 1 :]) + "…", room_px)]
    top = TITLE_PX + 2
    if page.picture:
        screen.paste(page.picture, (KEY_WIDTH_PX + (BODY_SIZE[0] - page.picture.width) // 2, TITLE_PX))
        top = height - LINE_PX * len(lines)
        pen.rectangle([KEY_WIDTH_PX, top, width, height], WHITE)
    for row, line in enumerate(lines):
        y, marked = top + row * LINE_PX, row == page.chosen
        if marked:
            pen.rectangle([KEY_WIDTH_PX + 2, y, width, y + LINE_PX - 1], BLACK)
        pen.text(
            (KEY_WIDTH_PX + MARGIN_PX, y), line, WHITE if marked else BLACK, font(TEXT_FONT_PX, bold=True)
        )
    pen.rectangle([KEY_WIDTH_PX, 0, width, TITLE_PX - 1], BLACK)
    pen.text((KEY_WIDTH_PX + MARGIN_PX, 2), cut(page.title, room_px), WHITE, font(TEXT_FONT_PX, bold=True))
    if page.notice:
        pen.rectangle([KEY_WIDTH_PX, height - LINE_PX, width, height], BLACK)
        pen.text(
            (KEY_WIDTH_PX + MARGIN_PX, height - LINE_PX), page.notice, WHITE, font(TEXT_FONT_PX, bold=True)
        )
    _draw_keys(pen, page)
    return screen


def _draw_keys(pen: ImageDraw.ImageDraw, page: Page) -> None:
    cell_px = SCREEN_SIZE[1] // KEYS
    for number in range(KEYS):
        top, is_last = number * cell_px, number == KEYS - 1
        pen.rectangle([-1, top - 1, KEY_WIDTH_PX - 1, top + cell_px - 1 + is_last], outline=BLACK)
        middle = (KEY_WIDTH_PX // 2, top + cell_px // 2 - 6 * is_last)
        if key := page.key(number):
            label = "\n".join(wrapped(key.label, KEY_WIDTH_PX - 3, KEY_FONT_PX)[:2])
            pen.multiline_text(middle, label, BLACK, font(KEY_FONT_PX, bold=True), "mm", 1, "center")
        if is_last:
            pen.text((middle[0], top + cell_px - 3), "hold: undo", BLACK, font(11), "ms")


def wrapped(text: str, room_px: int, size_px: int = TEXT_FONT_PX) -> list[str]:
    lines = [""]
    for word in legible(text).split():
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and _length_px(longer, size_px) > room_px:
            lines.append(word)
        else:
            lines[-1] = longer
    return [cut(line, room_px, size_px) for line in lines]


def cut(text: str, room_px: int, size_px: int = TEXT_FONT_PX) -> str:
    """Names that differ often do so at their ends, so it is the middle that goes."""
    whole = shown = " ".join(legible(text).split())
    kept = min(len(whole), room_px // 3)
    while kept > 2 and _length_px(shown, size_px) > room_px:
        kept -= 1
        shown = f"{whole[: kept - kept // 3]}…{whole[len(whole) - kept // 3 :]}"
    return shown


def _length_px(text: str, size_px: int) -> float:
    return font(size_px, bold=True).getlength(text, mode="1")
