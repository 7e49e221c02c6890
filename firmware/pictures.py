"""Pictures that show what Lookback saw."""

from collections.abc import Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw

from firmware.lettering import font, legible
from store.formats.colours import class_colour
from vision import arrays
from vision.arrays import UNKNOWN, Array, Mask
from vision.geometry import Pose

PAPER, INK, HORIZON, UNKNOWN_GREY = (250, 250, 247), (30, 30, 30), (255, 230, 0), (20, 20, 20)
SHORTEST_SIDE_PX, LONGEST_SIDE_PX = 640, 960  # of an overlay's longer side
LEGEND_ROW_PX = 28


def overlay(image: arrays.Image, mask: Mask, classes: Sequence[str], pose: Pose) -> Image.Image:
    """The photo tinted and outlined by class, with the horizon, over a legend of shares."""
    longest = max(image.shape[:2])
    scale = min(max(longest, SHORTEST_SIDE_PX), LONGEST_SIDE_PX) / longest
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    mask = np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    palette = np.full((256, 3), UNKNOWN_GREY, np.uint8)
    palette[: len(classes)] = [class_colour(name) for name in classes]
    photo = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    tinted = cv2.addWeighted(photo, 0.55, palette[mask], 0.45, 0)
    tinted[cv2.dilate(mask, np.ones((2, 2), np.uint8)) != cv2.erode(mask, np.ones((2, 2), np.uint8))] = PAPER
    picture = Image.fromarray(tinted)

    shares = np.bincount(mask.ravel(), minlength=256) / mask.size
    names = dict(enumerate(map(legible, classes))) | {UNKNOWN: "unknown"}
    entries: list[tuple[tuple[int, ...] | None, str]] = [
        (tuple(palette[i].tolist()), f"{names[i]} {'<1%' if shares[i] < 0.005 else format(shares[i], '.0%')}")
        for i in sorted(names, key=lambda i: -shares[i])
        if shares[i]
    ]
    if (ends := pose.horizon(size)) is not None:
        draw = ImageDraw.Draw(picture)
        draw.line(ends.ravel().tolist(), INK, width=5)
        draw.line(ends.ravel().tolist(), HORIZON, width=3)
        entries.append((HORIZON, "horizon"))
    elif pose.up is None:
        entries.append((None, "horizon not known"))
    else:
        entries.append((None, f"all {'above' if pose.up[2] > 0 else 'below'} the horizon"))
    return stacked([picture, _legend(entries, size[0])])


def _legend(entries: Sequence[tuple[tuple[int, ...] | None, str]], width: int) -> Image.Image:
    legend = Image.new("RGB", (width, LEGEND_ROW_PX * (len(entries) + 1)), PAPER)
    draw, x, y = ImageDraw.Draw(legend), 8.0, 6
    for colour, text in entries:
        indent = 22 if colour else 0
        length = indent + draw.textlength(text, font(15))
        if x > 8 and x + length > width - 8:
            x, y = 8, y + LEGEND_ROW_PX
        if colour:
            thin = 6 if colour == HORIZON else 0
            draw.rectangle([x, y + 3 + thin, x + 16, y + 19 - thin], colour, INK)
        draw.text((x + indent, y + 2), text, INK, font(15))
        x += length + 14
    return legend.crop((0, 0, width, y + LEGEND_ROW_PX))


def matches(first: arrays.Image, second: arrays.Image, ends: Array, depth: Array, gap_px: int) -> Image.Image:
    """Two views side by side, joined at their matches (n, 2, 2): warm where near, cool where far."""
    picture = beside([Image.fromarray(first), Image.fromarray(second)], gap_px)
    left = ends[:, 0] * first.shape[1::-1]
    right = ends[:, 1] * second.shape[1::-1] + (first.shape[1] + gap_px, 0)
    nearness = (depth[:, None] < depth).sum(axis=1) / max(1, np.isfinite(depth).sum() - 1)
    colours = cv2.applyColorMap((30 + 200 * nearness).astype(np.uint8), cv2.COLORMAP_TURBO).reshape(-1, 3)[
        :, ::-1
    ]
    colours[np.isnan(depth)] = 255
    draw = ImageDraw.Draw(picture)
    lined = max(1, len(ends) // 24)  # a line for every match would hide the photos
    for i, (start, end, colour) in enumerate(
        zip(left.tolist(), right.tolist(), colours.tolist(), strict=True)
    ):
        if i % lined == 0:
            draw.line([*start, *end], tuple(colour))
        for point in (start, end):
            draw.circle(point, 4, tuple(colour), INK)
    return picture


def captioned(picture: Image.Image, title: str) -> Image.Image:
    caption = Image.new("RGB", (picture.width, 38), PAPER)
    ImageDraw.Draw(caption).text((8, 9), legible(title), INK, font(17, bold=True))
    return stacked([caption, picture])


def stacked(pictures: Sequence[Image.Image]) -> Image.Image:
    whole = Image.new(
        "RGB", (max(each.width for each in pictures), sum(each.height for each in pictures)), PAPER
    )
    for i, picture in enumerate(pictures):
        whole.paste(picture, (0, sum(each.height for each in pictures[:i])))
    return whole


def beside(pictures: Sequence[Image.Image], gap_px: int) -> Image.Image:
    width = sum(each.width + gap_px for each in pictures) - gap_px
    whole = Image.new("RGB", (width, max(each.height for each in pictures)), PAPER)
    for i, picture in enumerate(pictures):
        whole.paste(picture, (sum(each.width + gap_px for each in pictures[:i]), 0))
    return whole
