import numpy as np
import pytest

from drivers.simulated import SITES, World
from vision.network import TAPS


@pytest.mark.parametrize("shape", [(240, 320), (336, 384), (32, 2400)])
def test_each_tap_has_its_stride(network, shape):
    maps = network(np.zeros((*shape, 3), np.uint8))
    for tap, stride in TAPS.items():
        assert maps[tap].shape[:2] == tuple(-(-side // stride) for side in shape)


def test_features_move_with_the_picture(network):
    image = World().render(SITES["Old barn"], (384, 256)).image
    left, right = (network(np.ascontiguousarray(image[:, x : x + 320]))["blocks.4.1"] for x in (0, 64))
    left, right = (cells / np.linalg.norm(cells, axis=-1, keepdims=True) for cells in (left, right))
    assert (left[:, 7:-3] * right[:, 3:-7]).sum(axis=-1).mean() > 0.9
    assert (left * right).sum(axis=-1).mean() < 0.7
