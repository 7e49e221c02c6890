"""Masks as labelme files: polygons, which can be corrected, or mask shapes, which are exact."""

import base64
import io
import json
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from PIL import Image as Pillow

from store.formats.annotation import NOT_CLASSES, band_centres, band_edges, reduced_size, used_values
from vision.arrays import UNKNOWN, Mask
from vision.geometry import Size

Shape = dict[str, Any]
MOST_POLYGONS = 300
TOLERANCE = 1 / 500  # of the photo's longer side: how far a polygon may stray from the mask
LEAST_AREA = 1 / 5000  # of the photo


def polygons(mask: Mask, classes: Sequence[str]) -> list[Shape]:
    """Largest first, so that what lies in a hole is drawn over it. Never empty."""
    height, width = mask.shape
    columns, rows = map(band_centres, (width, height), reduced_size((width, height)))
    mask, outlines = mask[np.ix_(rows, columns)], []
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
            shapes.append(
                _shape(name, "polygon", np.c_[columns[corners[:, 0]], rows[corners[:, 1]]].tolist())
            )
    return shapes or [_shape(NOT_CLASSES[0], "point", [[0, 0]])]


def patches(mask: Mask, classes: Sequence[str], size: Size) -> list[Shape]:
    """On a photo of `size`, which may be larger than the mask."""
    across, down = map(band_edges, size, mask.shape[::-1])
    shapes = []
    for value in used_values(mask):
        inside = (mask == value).view(np.uint8)
        left, top, width, height = cv2.boundingRect(inside)
        columns, rows, out = across[left : left + width + 1], down[top : top + height + 1], io.BytesIO()
        inside = inside[top : top + height, left : left + width]
        if mask.shape[::-1] != size:
            inside = inside.repeat(np.diff(columns), 1).repeat(np.diff(rows), 0)
        Pillow.fromarray(inside).save(out, "PNG")
        box = [[int(columns[0]), int(rows[0])], [int(columns[-1]) - 1, int(rows[-1]) - 1]]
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
