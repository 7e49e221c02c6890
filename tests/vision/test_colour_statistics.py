import numpy as np
import pytest

from vision.colour_statistics import brightness, colour_statistics

SHARES = np.array([0, 0.05, 0.5, 0.9, 1])


@pytest.mark.parametrize("seed", range(12))
def test_histograms_give_what_the_pixels_give(seed):
    rng = np.random.default_rng(seed)
    image = rng.integers(0, 256, (*rng.integers(6, 70, 2), 3), np.uint8)
    inside = rng.random(image.shape[:2]) < rng.uniform(0.2, 1)
    inside[:2] = inside[:, :1] = False
    pixels, found = image[inside].astype(float), colour_statistics(image, inside, SHARES)
    assert found.means == pytest.approx(pixels.mean(axis=0), abs=1e-10)
    assert found.deviations == pytest.approx(pixels.std(axis=0), abs=1e-10)
    assert found.quantiles == pytest.approx(np.quantile(pixels, SHARES, axis=0).T, abs=1e-10)
    assert found.correlations == pytest.approx(np.corrcoef(pixels.T)[[0, 1, 2], [1, 2, 0]], abs=1e-10)


def test_an_empty_region_has_no_figures_and_a_flat_one_no_correlation():
    image = np.full((4, 4, 3), 9, np.uint8)
    assert colour_statistics(image, np.zeros((4, 4), bool), SHARES) is None
    assert np.isnan(colour_statistics(image, np.ones((4, 4), bool), SHARES).correlations).all()


def test_brightness_leaves_out_a_banner():
    image = np.full((80, 90, 3), 255, np.uint8)
    image[30:-30, 30:-30] = 1, 2, 3
    assert brightness(image, 30) == 6
