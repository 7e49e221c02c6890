from pathlib import Path

import pytest

from drivers.board import Board
from drivers.errors import DeviceError

MODEL = Path("/sys/firmware/devicetree/base/model")


@pytest.fixture
def real():
    """Makes a part on this board, or skips with the reason why there is none."""

    def made(make):
        if not (MODEL.exists() and "Raspberry Pi" in MODEL.read_text()):
            pytest.skip("this is not a Raspberry Pi")
        part = make(Board())
        try:
            part.describe()
        except DeviceError as error:
            part.close()
            pytest.skip(str(error))
        return part

    return made
