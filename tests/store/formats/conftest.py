import io

import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def picture():
    """Encodes a picture that is red in its top left quarter and noisy blue elsewhere."""

    def encode(size=(64, 48), mode="RGB", kind="JPEG", **options):
        width, height = size
        pixels = np.random.default_rng(0).integers(0, 20, (height, width, 3), np.uint8)
        pixels[..., 2] += 200
        pixels[: height // 2, : width // 2] = (220, 10, 10)
        out = io.BytesIO()
        Image.fromarray(pixels).convert(mode).save(out, kind, **options)
        return out.getvalue()

    return encode


@pytest.fixture
def put(tmp_path):
    """Writes a file below the test's folder."""

    def write(name, content=b"x"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
