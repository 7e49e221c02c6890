import numpy as np
import pytest

from vision.alignment import likeness


def test_likeness_is_the_correlation_of_the_two_windows():
    one, other = np.random.default_rng(0).integers(0, 256, (2, 60, 80), np.uint8)
    starts, ends = np.float32([[20, 30], [50, 12]]), np.float32([[41, 25], [9, 40]])
    other[18:33, 34:49] = one[23:38, 13:28]
    assert likeness(one, other, starts, ends) == pytest.approx([1, 0], abs=0.15)
