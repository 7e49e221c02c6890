"""Pictures that show what Lookback saw."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import simplejpeg  # type: ignore[import-untyped]
from PIL import Image, ImageDraw, ImageOps

from firmware.drawing.lettering import font, legible
from store.formats.colours import class_colour
from store.formats.files import blaming
from vision import arrays
from vision.arrays import UNKNOWN, Array, Mask
from vision.geometry import Pose

PAPER, INK, HORIZON, UNKNOWN_GREY = (250, 250, 247), (30, 30, 30), (255, 230, 0), (20, 20, 20)
SHORTEST_SIDE_PX, LONGEST_SIDE_PX = 640, 960  # of an overlay's longer side
LEGEND_ROW_PX = 28
GAP_PX = 12


def overlay(image: arrays.Image, mask: Mask, classes: Sequence[str], pose: Pose) -> Image.Image:
    """The photo tinted and outlined by class, with the horizon, over a legend of shares."""
    longest = max(image.shape[:2])
    scale = min(max(longest, SHORTEST_SIDE_PX), LONGEST_SIDE_PX) / longest
    size = max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))
    mask = np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_NEAREST_EXACT), np.uint8)
    palette = np.full((256, 3), UNKNOWN_GREY, np.uint8)
    palette[: len(classes)] = [class_colour(name) for name in classes]
    photo = cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    tinted = cv2.addWeighted(photo, 0.55, cv2.applyColorMap(mask, palette[:, None]), 0.45, 0)
    edges = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    tinted.reshape(-1, 3)[np.flatnonzero(edges)] = PAPER
    picture = Image.fromarray(tinted)

    shares = cv2.calcHist([mask], [0], None, [256], [0, 256]).ravel() / mask.size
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


def jpeg(picture: Image.Image) -> bytes:
    """Pillow's encoder would hold the GIL."""
    return bytes(simplejpeg.encode_jpeg(np.asarray(picture), quality=88, colorsubsampling="420"))


def write(path: Path, data: bytes) -> None:
    with blaming(path, "cannot be written"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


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


def matches(sides: Sequence[tuple[arrays.Image, Array, Array]]) -> Image.Image:
    """Two photos side by side, each with its ends (n, 2) of some matches and their depths."""
    photos = [ImageOps.contain(Image.fromarray(image), (SHORTEST_SIDE_PX,) * 2) for image, _, _ in sides]
    picture = beside(photos, GAP_PX)
    draw = ImageDraw.Draw(picture)
    (_, left, left_depth), (_, right, right_depth) = sides
    left, right = left * photos[0].size, right * photos[1].size + (photos[0].width + GAP_PX, 0)
    # A single photo has no depth of its own, so it shows the stored view's.
    colours = _by_depth(left_depth), _by_depth(right_depth if np.isfinite(right_depth).any() else left_depth)
    for i in range(0, len(left), max(1, len(left) // 24)):  # a line for every match would hide the photos
        draw.line([*left[i].tolist(), *right[i].tolist()], colours[0][i])
    for points, own in zip((left, right), colours, strict=True):
        for point, colour in zip(points.tolist(), own, strict=True):
            draw.circle(point, 4, colour, INK)
    return picture


def _by_depth(depth: Array) -> list[tuple[int, ...]]:
    """Warm where near, cool where far, and white where unknown."""
    nearness = (depth[:, None] < depth).sum(axis=1) / max(1, np.isfinite(depth).sum() - 1)
    turbo = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_TURBO).reshape(-1, 3)[:, ::-1]
    colours = np.where(np.isnan(depth)[:, None], 255, turbo[(30 + 200 * nearness).astype(int)])
    return list(map(tuple, colours.tolist()))


def captioned(picture: Image.Image, title: str) -> Image.Image:
    lines = textwrap.wrap(legible(title), max(10, picture.width // 10)) or [""]
    caption = Image.new("RGB", (picture.width, 16 + 22 * len(lines)), PAPER)
    ImageDraw.Draw(caption).multiline_text((8, 9), "\n".join(lines), INK, font(17, bold=True))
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
