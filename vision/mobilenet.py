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
# From here on, 1x1 convolutions multiply bytes. The landmarks come before, as bytes would lose weak matches.
FIRST_BYTE_STAGE = 5
RANGE_DEVIATIONS, LEAST_RANGE = 6, 0.5  # how high a channel is taken to go, from its batch norm
RUNTIME_DOMAIN = "com.microsoft"  # of ONNX Runtime's own operators
BATCH_NORM_EPSILON = 1e-5
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class _Graph:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(
        self, kind: str, *inputs: str | Array, name: str = "", domain: str = "", **attributes: object
    ) -> str:
        name = name or f"{kind}{len(self.nodes)}"
        names = []
        for i, value in enumerate(inputs):
            if not isinstance(value, str):
                typed = value if value.dtype == np.int8 else value.astype(np.float32)
                self.constants.append(numpy_helper.from_array(typed, f"{name}.{i}"))
            names.append(value if isinstance(value, str) else f"{name}.{i}")
        node = helper.make_node(kind, names, [name], domain=domain)
        node.attribute.extend(helper.make_attribute(key, value) for key, value in attributes.items())
        self.nodes.append(node)
        return name

    def folded(self, conv: str, norm: str) -> tuple[Array, Array]:
        """A convolution's kernel and bias, with its batch norm folded in."""
        w = self.weights
        gain = w[f"{norm}.weight"] / np.sqrt(w[f"{norm}.running_var"] + BATCH_NORM_EPSILON)
        bias = w[f"{norm}.bias"] - w[f"{norm}.running_mean"] * gain
        return w[f"{conv}.weight"] * gain[:, None, None, None], bias

    def conv(self, x: str, kernel: Array, bias: Array, stride: int = 1) -> str:
        pads, group = [kernel.shape[-1] // 2] * 4, len(kernel) if kernel.shape[1] == 1 else 1
        return self.op("Conv", x, kernel, bias, strides=[stride] * 2, pads=pads, group=group)

    def byte_conv(self, x: str, kernel: Array, bias: Array) -> str:
        """A 1x1 convolution in bytes, channels last. Each photo sets its own range, so none is calibrated."""
        matrix = kernel[:, :, 0, 0].T
        # AVX2 adds the products of neighbouring channels in 16 bits, so each pair must fit in one byte.
        steps = np.maximum(abs(matrix).max(axis=0), abs(matrix[::2] + matrix[1::2]).max(axis=0)) / 127
        levels = np.rint(matrix / steps).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, levels, steps, "", bias, domain=RUNTIME_DOMAIN)

    def channels_last(self, x: str, name: str = "") -> str:
        return self.op("Transpose", x, perm=[0, 2, 3, 1], name=name)

    def channels_first(self, x: str) -> str:
        return self.op("Transpose", x, perm=[0, 3, 1, 2])

    def activate(self, x: str, stage: int) -> str:
        return self.op("Relu", x) if stage < FIRST_HARD_SWISH_STAGE else self.hard_swish(x)

    def hard_swish(self, x: str) -> str:
        return self.op("Mul", x, self.op("HardSigmoid", x, alpha=1 / 6))

    def gate(self, x: str, at: str) -> str:
        """Squeeze and excite: how much of each channel to let through."""
        w = self.weights
        gate = self.op("GlobalAveragePool", x)
        gate = self.op("Conv", gate, w[f"{at}.se.conv_reduce.weight"], w[f"{at}.se.conv_reduce.bias"])
        gate = self.op("Relu", gate)
        gate = self.op("Conv", gate, w[f"{at}.se.conv_expand.weight"], w[f"{at}.se.conv_expand.bias"])
        return self.op("HardSigmoid", gate, alpha=1 / 6)

    def expand(self, x: str, at: str, stage: int) -> str:
        weights = self.folded(f"{at}.conv_pw", f"{at}.bn1")
        if stage < FIRST_BYTE_STAGE:
            return self.activate(self.conv(x, *weights), stage)
        return self.channels_first(self.activate(self.byte_conv(self.channels_last(x), *weights), stage))

    def project(self, x: str, at: str, stage: int) -> str:
        w = self.weights
        kernel, bias = self.folded(f"{at}.conv_pwl", f"{at}.bn3")
        if stage < FIRST_BYTE_STAGE:
            is_gated = f"{at}.se.conv_reduce.weight" in w
            return self.conv(self.op("Mul", x, self.gate(x, at)) if is_gated else x, kernel, bias)
        # All channels share one byte's range, so the gate turns the loud ones down and the kernel makes up.
        ranges = np.maximum(w[f"{at}.bn2.bias"] + RANGE_DEVIATIONS * abs(w[f"{at}.bn2.weight"]), LEAST_RANGE)
        loudness = np.sqrt(ranges / np.linalg.norm(w[f"{at}.conv_pwl.weight"][:, :, 0, 0], axis=0))
        gate = self.op("Mul", self.channels_last(self.gate(x, at)), 1 / loudness)
        gated = self.op("Mul", self.channels_last(x), gate)
        return self.channels_first(self.byte_conv(gated, kernel * loudness[:, None, None], bias))

    def block(self, x: str, stage: int, index: int) -> str:
        at = f"blocks.{stage}.{index}"
        if stage == 0:
            y = self.activate(self.conv(x, *self.folded(f"{at}.conv_dw", f"{at}.bn1")), stage)
            return self.op("Add", x, self.conv(y, *self.folded(f"{at}.conv_pw", f"{at}.bn2")))
        stride = 2 if index == 0 and stage in HALVING_STAGES else 1
        y = self.conv(self.expand(x, at, stage), *self.folded(f"{at}.conv_dw", f"{at}.bn2"), stride)
        y = self.project(self.activate(y, stage), at, stage)
        return self.op("Add", x, y) if index else y


def build(weights: Mapping[str, Array]) -> bytes:
    """`image` (1, height, width, 3) RGB bytes in, each of TAPS (1, rows, columns, channels) out."""
    graph = _Graph(weights)
    x = graph.op("Cast", graph.channels_first("image"), to=TensorProto.FLOAT)
    x = graph.op("Sub", x, 255 * np.reshape(IMAGENET_MEAN, (1, 3, 1, 1)))
    kernel, bias = graph.folded("conv_stem", "bn1")
    x = graph.hard_swish(graph.conv(x, kernel / 255 / np.reshape(IMAGENET_STD, (1, 3, 1, 1)), bias, stride=2))
    after = {}
    for stage, count in enumerate(BLOCKS_PER_STAGE):
        for index in range(count):
            x = after[f"blocks.{stage}.{index}"] = graph.block(x, stage, index)
    for tap in TAPS:
        graph.channels_last(after[tap], name=tap)
    inputs = [helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "height", "width", 3])]
    outputs = [helper.make_tensor_value_info(tap, TensorProto.FLOAT, [1, None, None, None]) for tap in TAPS]
    body = helper.make_graph(graph.nodes, "mobilenetv3_large_100", inputs, outputs, graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
    model: bytes = helper.make_model(body, opset_imports=opsets, ir_version=8).SerializeToString()
    return model
