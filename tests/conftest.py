import os

# As the command does, before numpy loads. More threads also round differently.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"

import pytest
from hypothesis import settings

from drivers.pi.camera import camera, stream
from firmware.analysis import model
from firmware.daemon import capturing, device, modes, workers
from firmware.folders import default_model_folder
from tests import chromium
from vision.network import Network

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# How long the product waits for a thread before it takes that for hung.
PATIENCE = {
    camera: ["CALL_S", "CLOSE_S"],
    stream: ["SETTLE_S", "MEASURE_S"],
    capturing: ["GRACE_S"],
    device: ["POSE_WAIT_S"],
    modes: ["HANDOVER_S"],
    workers: ["GRACE_S", "BUSY_GRACE_S"],
}


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A busy machine is no hung part. A test of one of these limits sets it again."""
    for module, names in PATIENCE.items():
        for name in names:
            monkeypatch.setattr(module, name, 60.0)


@pytest.fixture(scope="session")
def network():
    return Network(model.find(default_model_folder(), fetch=True))


@pytest.fixture(scope="module")
def browser():
    if not chromium.find():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(chromium.MISSING)
    with chromium.launched() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A new Playwright tab. A script error or a breach of the page's content policy fails the test."""
    with browser.new_context(viewport={"width": 1200, "height": 800}) as context:
        page, errors = context.new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda said: "Content Security Policy" in said.text and errors.append(said.text))
        yield page
    assert not errors
