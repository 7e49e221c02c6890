import pytest
from hypothesis import settings

from firmware import model
from firmware.folders import default_model_folder
from vision.network import Network

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def network():
    return Network(model.find(default_model_folder(), fetch=True))
