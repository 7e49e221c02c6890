"""One pass of the feature network."""

import os
from pathlib import Path

from vision.arrays import Array, Image

# The blocks whose output is used, by timm's names, with the pixels from one cell to the next.
TAPS = {
    "blocks.2.2": 8,
    "blocks.4.1": 16,
    "blocks.5.0": 32,
    "blocks.5.2": 32,
}


class Network:
    def __init__(self, graph: Path, thrifty: bool = False) -> None:
        """If `thrifty`, it keeps no buffers between passes: 13 MB less, and a pass 8% longer."""
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read at import. A field camera reports to nobody
        import onnxruntime  # slow to import, and naming the taps does not need it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the other cores belong to capture and the IMU
        options.enable_mem_pattern = False  # a plan is kept for each input size, and roll makes many
        options.enable_cpu_mem_arena = not thrifty
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, image: Image) -> dict[str, Array]:
        """Each tap's map (rows, columns, channels).

        Cell (i, j) stands for the square, one stride wide, whose top left pixel is (i, j) * stride.
        """
        maps = self._session.run(list(TAPS), {"image": image[None]})
        return {tap: batch[0] for tap, batch in zip(TAPS, maps, strict=True)}
