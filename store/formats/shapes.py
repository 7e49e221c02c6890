"""Masks as labelme files: polygons, which can be corrected, or mask shapes, which are exact."""

import base64
import io
import json
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from store.formats.annotation import NOT_CLASSES, used_values
from vision.arrays import UNKNOWN, Mask

Shape = dict[str, Any]
MOST_POLYGONS = 300
TOLERANCE = 1 / 500  # of the photo's longer side: how far a polygon may stray from the mask
LEAST_AREA = 1 / 5000  # of the photo


def polygons(mask: Mask, classes: Sequence[str]) -> list[Shape]:
    """Largest first, so that what lies in a hole is drawn over it. Never empty."""
    outlines = []
    for value in [*used_values(mask), UNKNOWN]:
        contours, tree = cv2.findContours(
            (mask == value).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE
        )
        name = NOT_CLASSES[0] if value == UNKNOWN else classes[value]
        outlines += [
            (cv2.contourArea(each), name, each) for i, each in enumerate(contours) if tree[0, i, 3] < 0
        ]
    shapes = []
    for area, name, contour in sorted(outlines, key=lambda outline: -outline[0])[:MOST_POLYGONS]:
        corners = cv2.approxPolyDP(contour, TOLERANCE * max(mask.shape), closed=True)[:, 0]
        if area >= LEAST_AREA * mask.size and len(corners) >= 3:
            shapes.append(_shape(name, "polygon", corners.tolist()))
    return shapes or [_shape(NOT_CLASSES[0], "point", [[0, 0]])]


def patches(mask: Mask, classes: Sequence[str]) -> list[Shape]:
    shapes = []
    for value in used_values(mask):
        inside = (mask == value).view(np.uint8)
        left, top, width, height = cv2.boundingRect(inside)
        out = io.BytesIO()
        Pillow.fromarray(inside[top : top + height, left : left + width]).save(out, "PNG")
        box = [[left, top], [left + width - 1, top + height - 1]]
        shapes.append(
            _shape(classes[value], "mask", box) | {"mask": base64.b64encode(out.getvalue()).decode()}
        )
    return shapes


def document(shapes: list[Shape], photo_name: str, mask: Mask, flags: dict[str, bool]) -> bytes:
    height, width = mask.shape
    content = {"version": "5.4.1", "flags": flags, "shapes": shapes, "imagePath": photo_name}
    return json.dumps(content | {"imageData": None, "imageHeight": height, "imageWidth": width}).encode()


def _shape(name: str, kind: str, points: list[list[int]]) -> Shape:
    return {
        "label": name,
        "points": points,
        "group_id": None,
        "description": "",
        "shape_type": kind,
        "flags": {},
    }
