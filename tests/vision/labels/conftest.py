import cv2
import numpy as np
import pytest

from vision.geometry import Pose
from vision.labels import Labeller, Lesson, learn, study
from vision.sight import look


class Garden:
    """Made-up photos of sky (0), grass (1) and a brick wall (2), and short ways to teach and label them."""

    size = (320, 240)

    def __init__(self, network):
        self.network = network

    def photo(self, seed):
        random = np.random.default_rng(seed)
        y, x = np.mgrid[:240, :320]
        mask = (y > random.integers(90, 130)).astype(np.uint8)
        left = random.integers(20, 190)
        mask[50:180, left : left + 100] = 2
        sky = np.array([100, 150, 230]) + y[..., None] * [0.4, 0.3, 0.1]
        grass = np.array([60, 130, 50]) * (1 + cv2.blur(random.normal(0, 0.5, y.shape), (1, 4)))[..., None]
        mortar = (y % 10 < 2) | ((x + y // 10 * 10) % 20 < 2)
        wall = np.where(mortar[..., None], [200, 195, 185], [160, 70, 50])
        image = np.choose(mask[..., None], [sky, grass, wall]) + random.normal(0, 2, (240, 320, 3))
        return image.clip(0, 255).astype(np.uint8), mask

    def lesson(self, key, image, mask, classes=(0, 1, 2), pose=None):
        bundle = study(self.network, image, pose or Pose(), mask)
        return Lesson(key, classes, lambda: bundle)

    def lessons(self, count=3, **options):
        return [self.lesson(str(seed), *self.photo(seed), **options) for seed in range(count)]

    def label(self, lessons, image, class_count=3, pose=None):
        return Labeller(learn(lessons, class_count)).label(look(self.network, image, pose or Pose()))


@pytest.fixture(scope="session")
def garden(network):
    return Garden(network)
