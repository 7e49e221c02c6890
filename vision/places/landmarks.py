"""A view as landmarks: one for each cell of the network's map that shows the photo."""

import numpy as np

from vision.arrays import Array, Bundle
from vision.depth import Depth
from vision.sight import Sight


def describe(sight: Sight, depth: Depth | None = None) -> Bundle:
    centres = sight.levelled.cell_centres()
    inside = sight.levelled.inside(centres)
    cells = sight.maps["blocks.4.1"]
    cells = np.pad(unit(cells - cells[inside].mean(axis=0)), ((1, 1), (1, 1), (0, 0)), "edge")
    joined = np.concatenate(
        [cells[1:-1, 1:-1], cells[:-2, 1:-1], cells[2:, 1:-1], cells[1:-1, :-2], cells[1:-1, 2:]], -1
    )
    points = sight.levelled.in_photo(centres[inside]).astype(np.float32)
    return {
        "points": points,
        "cells": np.argwhere(inside).astype(np.int16),
        "depth": np.full(len(points), np.nan, np.float32) if depth is None else depth.at(points),
        "features": unit(joined[inside]),
        "gist": unit(sight.maps["blocks.5.2"].mean(axis=(0, 1))),
    }


def keep(query: Bundle) -> Bundle:
    return query | {"features": query["features"].astype(np.float16)}


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled
