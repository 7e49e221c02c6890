import pytest
from hypothesis import settings

from firmware import model
from vision.network import Network

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def network():
    return Network(model.find(model.default_folder(), fetch=True))
