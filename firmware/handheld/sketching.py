"""What Lookback saw, drawn in black and white: regions, their tags, the horizon and the reticle."""

from collections.abc import Mapping

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageOps

from firmware.drawing.lettering import font
from firmware.handheld.dither import dithered
from firmware.handheld.page import BLACK, BODY_SIZE, LINE_PX, WHITE, cut
from firmware.teaching.teacher import DAB_RADIUS
from vision import arrays
from vision.arrays import UNKNOWN, Array, Mask
from vision.geometry import Pose, Size

ABOVE_A_LINE = (BODY_SIZE[0], BODY_SIZE[1] - LINE_PX)  # leaves room for a line of text at the foot
DARKEST = 165  # of 255: under regions the photo is pale, or it would drown their outlines
SPECK_PX = 7  # smaller regions would be only noise
TAG_FONT_PX, TAG_PX, TAG_NAME_PX = 13, 17, 96
MOST_TAGS, LEAST_TAGGED = 5, 0.05  # a tag on a smaller share would seem to name its neighbour
DASH_PX, HATCH_PX = 9, 7


def fitted(image: arrays.Image, room: Size) -> Size:
    return ImageOps.contain(Image.fromarray(image), room).size


def percent(share: float) -> str:
    return "<1%" if share < 0.005 else f"{share:.0%}"


def regions(
    image: arrays.Image, mask: Mask, tags: Mapping[int, tuple[str, float]], pose: Pose
) -> Image.Image:
    """At the mask's size. `tags` has each class number's name and share. What is unknown is hatched."""
    mask = _despeckled(mask)
    grey = ImageOps.autocontrast(Image.fromarray(image).convert("L").resize(mask.shape[::-1]), 1)
    is_white = np.array(grey.point(lambda level: min(255, DARKEST + level * 0.45)).convert("1"))
    is_white = np.where(mask == UNKNOWN, np.indices(mask.shape).sum(axis=0) % HATCH_PX > 0, is_white)
    for width_px, colour in ((5, True), (3, False)):
        is_white[cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((width_px,) * 2, np.uint8)) > 0] = colour
    picture = with_horizon(Image.fromarray(is_white), pose)
    taken = np.zeros(mask.shape, np.uint8)
    for number in sorted(tags, key=lambda number: -tags[number][1])[:MOST_TAGS]:
        name, share = tags[number]
        if share >= LEAST_TAGGED:
            _tag(picture, mask == number, taken, f"{cut(name, TAG_NAME_PX, TAG_FONT_PX)} {percent(share)}")
    return picture


def with_horizon(picture: Image.Image, pose: Pose) -> Image.Image:
    """A dashed line on a white band, which no outline looks like."""
    if (ends := pose.horizon(picture.size)) is not None:
        pen = ImageDraw.Draw(picture)
        pen.line(ends.ravel().tolist(), WHITE, 7)
        steps = np.linspace(ends[0], ends[1], 2 * round(np.hypot(*(ends[1] - ends[0])) / (2 * DASH_PX)) + 2)
        for dash in steps.reshape(-1, 4):
            pen.line(dash.tolist(), BLACK, 3)
    return picture


def with_reticle(image: arrays.Image, x: float, y: float) -> Image.Image:
    """The photo, with a ring just outside what a dab there covers, and four arms that lead the eye to it."""
    picture = dithered(image, ABOVE_A_LINE)
    pen, centre = ImageDraw.Draw(picture), np.array([x * (picture.width - 1), y * (picture.height - 1)])
    inner_px = DAB_RADIUS * picture.width + 3
    for colour, width_px in ((WHITE, 9), (BLACK, 3)):
        pen.circle(centre.tolist(), inner_px + 4.5 + width_px / 2, outline=colour, width=width_px)
        for way in np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]):
            arm = centre + np.outer([inner_px + 5, inner_px + 20 + width_px / 2], way)
            pen.line(arm.ravel().tolist(), colour, width_px)
    return picture


def _despeckled(mask: Mask) -> Mask:
    """Each pixel takes the commonest class round it."""
    present = np.unique(mask)
    votes = [cv2.blur((mask == each).astype(np.float32), (SPECK_PX, SPECK_PX)) for each in present]
    return np.asarray(present[np.argmax(votes, axis=0)])


def _tag(picture: Image.Image, region: Array, taken: Mask, text: str) -> None:
    """Centred on the region, covering as little else as it can, and never another tag."""
    letters = font(TAG_FONT_PX, bold=True)
    box = round(letters.getlength(text, mode="1")) + 6, TAG_PX
    depth = cv2.distanceTransform(np.pad(region, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    fit = cv2.blur(region.astype(np.float32), box) + 0.01 * depth
    fit[~region | (cv2.dilate(taken, np.ones((box[1] + 2, box[0] + 2), np.uint8)) > 0)] = 0
    y, x = map(int, np.unravel_index(fit.argmax(), fit.shape))
    left = max(0, min(x - box[0] // 2, picture.width - box[0]))
    top = max(0, min(y - box[1] // 2, picture.height - box[1]))
    covered = taken[top : top + box[1], left : left + box[0]]
    if fit[y, x] and not covered.any():
        covered[:] = 1
        pen = ImageDraw.Draw(picture)
        pen.rectangle([left, top, left + box[0] - 1, top + box[1] - 1], BLACK, WHITE)
        pen.text((left + 3, top), text, WHITE, letters)
