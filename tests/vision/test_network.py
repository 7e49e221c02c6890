import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from drivers.simulated import SITES, World
from firmware.analysis import model
from firmware.folders import default_model_folder
from vision import mobilenet
from vision.network import TAPS, Network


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


def test_bytes_give_nearly_the_features_of_floats(network, monkeypatch, tmp_path):
    monkeypatch.setattr(mobilenet, "FIRST_BYTE_STAGE", len(mobilenet.BLOCKS_PER_STAGE))
    (tmp_path / "floats.onnx").write_bytes(mobilenet.build(load_file(default_model_folder() / model.WEIGHTS)))
    floats = Network(tmp_path / "floats.onnx")
    image = World().render(SITES["Old barn"], (320, 240)).image
    for photo in image, image // 8, np.full_like(image, 255):
        rough = network(photo)
        for tap, exact in floats(photo).items():
            assert np.linalg.norm(rough[tap] - exact) < 0.08 * np.linalg.norm(exact)


def test_no_pair_of_byte_products_overflows_16_bits(network):
    graph = onnx.load(model.find(default_model_folder(), fetch=False)).graph
    matrices = [onnx.numpy_helper.to_array(each) for each in graph.initializer if each.data_type == each.INT8]
    assert len(matrices) == 6
    for matrix in matrices:
        assert 255 * abs(matrix[::2].astype(int) + matrix[1::2]).max() < 2**15
