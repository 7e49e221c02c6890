import numpy as np
import pytest

from vision.registration.tracking import patches_at


def test_the_product_of_two_patches_is_their_correlation():
    one, other = np.random.default_rng(0).integers(0, 256, (2, 60, 80), np.uint8)
    starts, ends = np.float32([[20, 30], [50, 12]]), np.float32([[41, 25], [9, 40]])
    other[18:33, 34:49] = one[23:38, 13:28]
    products = np.vecdot(patches_at(one, starts), patches_at(other, ends))
    assert products == pytest.approx([1, 0], abs=0.15)
