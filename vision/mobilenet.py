"""MobileNetV3-Large as an ONNX graph, built from timm's weights so that no device needs torch."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from vision.arrays import Array
from vision.network import TAPS

BLOCKS_PER_STAGE = (1, 2, 3, 4, 2, 3)
HALVING_STAGES = (1, 2, 3, 5)
FIRST_HARD_SWISH_STAGE = 3
BATCH_NORM_EPSILON = 1e-5
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class _Graph:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | Array, name: str = "", **attributes: object) -> str:
        name = name or f"{kind}{len(self.nodes)}"
        names = []
        for i, value in enumerate(inputs):
            if not isinstance(value, str):
                self.constants.append(numpy_helper.from_array(value.astype(np.float32), f"{name}.{i}"))
            names.append(value if isinstance(value, str) else f"{name}.{i}")
        node = helper.make_node(kind, names, [name])
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return name

    def conv(self, x: str, conv: str, norm: str, stride: int = 1) -> str:
        """A convolution with its batch norm folded in."""
        w = self.weights
        kernel = w[f"{conv}.weight"]
        gain = w[f"{norm}.weight"] / np.sqrt(w[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        bias = w[f"{norm}.bias"] - w[f"{norm}.running_mean"] * gain
        return self.op(
            "Conv",
            x,
            kernel * gain[:, None, None, None],
            bias,
            strides=[stride] * 2,
            pads=[kernel.shape[-1] // 2] * 4,
            group=len(kernel) if conv.endswith("_dw") else 1,
        )

    def activate(self, x: str, stage: int) -> str:
        return self.op("Relu", x) if stage < FIRST_HARD_SWISH_STAGE else self.hard_swish(x)

    def hard_swish(self, x: str) -> str:
        return self.op("Mul", x, self.op("HardSigmoid", x, alpha=1 / 6))

    def excite(self, x: str, at: str) -> str:
        gate = self.op("GlobalAveragePool", x)
        gate = self.op(
            "Conv", gate, self.weights[f"{at}.conv_reduce.weight"], self.weights[f"{at}.conv_reduce.bias"]
        )
        gate = self.op("Relu", gate)
        gate = self.op(
            "Conv", gate, self.weights[f"{at}.conv_expand.weight"], self.weights[f"{at}.conv_expand.bias"]
        )
        return self.op("Mul", x, self.op("HardSigmoid", gate, alpha=1 / 6))

    def block(self, x: str, stage: int, index: int) -> str:
        at = f"blocks.{stage}.{index}"
        if stage == 0:
            y = self.activate(self.conv(x, f"{at}.conv_dw", f"{at}.bn1"), stage)
            return self.op("Add", x, self.conv(y, f"{at}.conv_pw", f"{at}.bn2"))
        stride = 2 if index == 0 and stage in HALVING_STAGES else 1
        y = self.activate(self.conv(x, f"{at}.conv_pw", f"{at}.bn1"), stage)
        y = self.activate(self.conv(y, f"{at}.conv_dw", f"{at}.bn2", stride), stage)
        if f"{at}.se.conv_reduce.weight" in self.weights:
            y = self.excite(y, f"{at}.se")
        y = self.conv(y, f"{at}.conv_pwl", f"{at}.bn3")
        return self.op("Add", x, y) if index else y


def build(weights: Mapping[str, Array]) -> bytes:
    """`image` (1, height, width, 3) RGB bytes in, each of TAPS (1, rows, columns, channels) out."""
    graph = _Graph(weights)
    x = graph.op("Cast", graph.op("Transpose", "image", perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
    x = graph.op("Sub", x, 255 * np.reshape(IMAGENET_MEAN, (1, 3, 1, 1)))
    x = graph.op("Mul", x, 1 / 255 / np.reshape(IMAGENET_STD, (1, 3, 1, 1)))
    x = graph.hard_swish(graph.conv(x, "conv_stem", "bn1", stride=2))
    after = {}
    for stage, count in enumerate(BLOCKS_PER_STAGE):
        for index in range(count):
            x = after[f"blocks.{stage}.{index}"] = graph.block(x, stage, index)
    for tap in TAPS:
        graph.op("Transpose", after[tap], perm=[0, 2, 3, 1], name=tap)
    inputs = [helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])]
    outputs = [helper.make_tensor_value_info(tap, TensorProto.FLOAT, [1, None, None, None]) for tap in TAPS]
    body = helper.make_graph(graph.nodes, "mobilenetv3_large_100", inputs, outputs, graph.constants)
    model: bytes = helper.make_model(
        body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8
    ).SerializeToString()
    return model
