import pytest

from drivers.simulated import World


@pytest.fixture(scope="session")
def world():
    return World()
