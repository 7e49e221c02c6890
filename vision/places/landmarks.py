"""A view as landmarks: one for each cell of the network's map that shows the photo.

A bundle holds, for each of n landmarks, `points` (x and y in the photo, from 0 to 1), `depth`,
`features` and `detail` (0 to 1); and for the whole view `inside` (which cells of the levelled canvas
are landmarks, in reading order), `tone` (the mean feature), `sharpness` (the mean detail, before any was
ignored) and `gist`. A stored view also has its `perspective`, and `weights` for its landmarks.
"""

import cv2
import numpy as np

from vision.arrays import Array, Bundle, Image, unit, values_at
from vision.depth import Depth
from vision.level import CELL_PX
from vision.places.gist import summarize
from vision.places.verification import landmark_weights, perspective
from vision.sight import Sight

LANDMARK_TAP = "blocks.4.1"  # a cell every CELL_PX
GIST_TAP = "blocks.5.0"  # a cell every 2 * CELL_PX
DAMPING = 5.0  # a direction with this many times the mean variance is halved
DETAIL_PX = 4  # detail is judged in blocks of this size, which averages sensor noise away
FULL_DETAIL = 10.0  # mean absolute Laplacian, in grey levels, at which a cell counts in full


def describe(sight: Sight, depth: Depth | None = None, ignored: Array | None = None) -> Bundle:
    """What recognition needs of a photo, be it a query or a view of a place."""
    levelled = sight.levelled
    centres = levelled.cell_centres()
    inside = levelled.inside(centres)
    points = levelled.in_photo(centres[inside]).astype(np.float32)
    cells = sight.maps[LANDMARK_TAP][inside]
    tone = cells.mean(axis=0)
    detail = _detail(levelled.canvas)[inside]
    sharpness = np.array([detail.mean()])
    if ignored is not None:
        detail[values_at(ignored, points)] = 0
    query = {
        "points": points,
        "depth": np.full(len(points), np.nan, np.float32) if depth is None else depth.at(points),
        "features": _distinctive(unit(cells - tone)),
        "detail": detail,
        "sharpness": sharpness,
        "inside": inside,
        "tone": unit(tone),
    }
    return query | {"gist": summarize(sight.maps[GIST_TAP], inside[::2, ::2], cells_of(query))}


def cells_of(bundle: Bundle) -> Array:
    """The landmarks as a map (rows, columns, channels), less the edge, which the network can see."""
    inside, features = bundle["inside"], bundle["features"]
    cells = np.zeros((*inside.shape, features.shape[1]), np.float32)
    cells[inside] = unit(features) * np.sqrt(bundle["detail"])[:, None]
    return np.ascontiguousarray(cells[1:-1, 1:-1] if min(inside.shape) > 2 else cells)


def keep(query: Bundle) -> Bundle:
    """The compact form, for storing. Only a feature's direction counts, so each fills a byte's range."""
    features = query["features"]
    largest = np.maximum(abs(features).max(axis=1, keepdims=True), 1e-9)
    shrunk = perspective(cells := cells_of(query))
    return query | {
        "features": np.rint(features / largest * 127).astype(np.int8),
        "weights": landmark_weights(features, query["inside"], cells, shrunk).astype(np.float16),
        "perspective": np.array([shrunk.strength]),
    }


def _distinctive(features: Array) -> Array:
    """Damp what many cells of this view share, such as foliage or paving, so that the rare stands out."""
    scatter = features.T @ features
    np.einsum("ii->i", scatter)[:] += DAMPING * len(features) / len(scatter)
    damped: Array = features @ cv2.invert(scatter, flags=cv2.DECOMP_CHOLESKY)[1]
    return damped


def _detail(canvas: Image) -> Array:
    """How much there is to see in each cell. Clear sky, bare wall and darkness look alike everywhere."""
    blocks = _shrink(cv2.cvtColor(canvas, cv2.COLOR_RGB2GRAY).astype(np.float32), DETAIL_PX)
    edges = _shrink(np.abs(cv2.Laplacian(blocks, -1)), CELL_PX // DETAIL_PX)
    detail: Array = np.minimum(edges / FULL_DETAIL, 1)
    return detail


def _shrink(picture: Array, times: int) -> Array:
    return cv2.resize(picture, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)
