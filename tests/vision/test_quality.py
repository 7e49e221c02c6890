import cv2
import numpy as np
import pytest

from drivers.simulated import SITES, World
from vision.quality import flags_of


def snowed(image):
    return np.vstack([image[:140], np.full_like(image[140:], 235)])


def dated(image):
    image[:12] = 0
    return cv2.putText(image.astype(np.uint8), "oak 2026-04-01", (2, 10), 0, 0.4, (255, 255, 255))


FAULTS = {
    "none": (lambda image: image, []),
    "dull": (lambda image: image * 0.5, []),
    "snow": (snowed, []),
    "sea": (lambda image: np.repeat([[[150, 180, 230]], [[30, 60, 90]]], 120, 0).repeat(320, 1), []),
    "night": (lambda image: image * 0.1, ["dark"]),
    "focus": (lambda image: cv2.GaussianBlur(image, (0, 0), 4), ["blurred"]),
    "shake": (lambda image: cv2.blur(image, (1, 17)), ["blurred"]),
    "fog": (lambda image: image * 0.12 + 170, ["fogged"]),
    "dated fog": (lambda image: dated(image * 0.12 + 170), ["fogged"]),
    "leaf": (lambda image: cv2.GaussianBlur(image, (0, 0), 30) * [0.4, 0.6, 0.2], ["covered"]),
}


@pytest.fixture(scope="module")
def images():
    world = World()
    return [cv2.resize(world.render(site).image, (320, 240)) for site in list(SITES.values())[:3]]


@pytest.mark.parametrize("name", FAULTS)
def test_each_fault_gets_its_flag(images, name):
    spoil, flags = FAULTS[name]
    noise = np.random.default_rng(0).normal(0, 1.5, (240, 320, 1))
    spoilt = [(spoil(image) + noise).clip(0, 255).astype(np.uint8) for image in images]
    assert [flags_of(image) for image in spoilt] == [flags] * len(images)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 2)])
def test_any_shape_is_taken(shape):
    assert flags_of(np.zeros((*shape, 3), np.uint8)) == ["dark"]
