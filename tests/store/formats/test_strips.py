import io

import numpy as np
import pytest
from PIL import Image

from store.formats import shapes, strips
from store.formats.annotation import enlarged
from store.formats.png import open_png


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA"])
def test_strips_are_the_picture(picture, monkeypatch, mode):
    monkeypatch.setattr(strips, "STRIP_PIXELS", 64 * 5)
    data = picture(mode=mode, kind="PNG")
    parts = [np.asarray(strip.convert("RGBA")) for _, strip in strips.strips(open_png(data, ""), data)]
    assert len(parts) == 10
    assert np.array_equal(np.vstack(parts), Image.open(io.BytesIO(data)).convert("RGBA"))


def test_patches_of_a_small_mask_are_those_of_it_enlarged():
    mask = np.full((9, 12), 255, np.uint8)
    mask[2:7, 3:8] = np.random.default_rng(0).integers(0, 2, (5, 5))
    size = (53, 40)
    assert shapes.patches(mask, "ab", size) == shapes.patches(enlarged(mask, size), "ab", size)
