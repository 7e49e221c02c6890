import tracemalloc

import cv2
import numpy as np
import pytest

from vision.arrays import UNKNOWN, shares_of
from vision.geometry import Pose

LEVEL = Pose.from_angles(0, 0)


@pytest.fixture(scope="module")
def taught(garden):
    return garden.lessons()


def plain(colour, seed=0, noise=2):
    image = np.random.default_rng(seed).normal(colour, noise, (240, 320, 3))
    return image.clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("lesson_poses", [(None, None), (LEVEL, LEVEL), (None, LEVEL)])
@pytest.mark.parametrize("pose", [None, LEVEL])
def test_labels_a_new_photo_with_or_without_poses(garden, lesson_poses, pose):
    lessons = [garden.lesson(str(i), *garden.photo(i), pose=each) for i, each in enumerate(lesson_poses)]
    image, truth = garden.photo(10)
    found = garden.label(lessons, image, pose=pose).full_map(image, garden.size, False)
    assert np.mean(found == truth) > 0.95


@pytest.mark.parametrize("roll_deg", [25, 90, -135, 180])
def test_a_rolled_photo_is_labelled_in_its_own_frame_without_padding(garden, taught, roll_deg):
    turn = cv2.getRotationMatrix2D((160, 120), roll_deg, 1.7)
    image, truth = (
        cv2.warpAffine(each, turn, garden.size, flags=flags)
        for each, flags in zip(garden.photo(11), (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True)
    )
    labelling = garden.label(taught, image, pose=Pose.from_angles(0, roll_deg))
    assert np.mean(labelling.full_map(image, garden.size, True) == truth) > 0.93
    found = np.minimum(labelling.full_map(image, garden.size, False), 3)
    assert shares_of(labelling.cells(), 3) == pytest.approx(
        np.bincount(found.ravel(), minlength=4) / found.size, abs=0.06
    )
    assert shares_of(labelling.cells(), 3).sum() == pytest.approx(1)


def test_one_point_for_each_class_is_enough(garden):
    image, truth = garden.photo(0)
    mask = np.full_like(truth, UNKNOWN)
    for number in range(3):
        depth = cv2.distanceTransform(np.pad(truth == number, 1).astype(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        mask.flat[depth.argmax()] = number
    found = garden.label([garden.lesson("a", image, mask)], image).full_map(image, garden.size, False)
    assert np.mean(found == truth) > 0.85


def test_elevation_tells_apart_what_looks_the_same(garden):
    image = plain((90, 120, 70), noise=30)
    up, down = Pose.from_angles(40, 0), Pose.from_angles(-40, 0)
    lessons = [
        garden.lesson(str(number), image, np.full((240, 320), number, np.uint8), (0, 1), pose)
        for number, pose in enumerate((up, down))
    ]
    assert shares_of(garden.label(lessons, image, 2, up).cells(), 2)[0] > 0.9
    assert shares_of(garden.label(lessons, image, 2, down).cells(), 2)[1] > 0.9


@pytest.mark.parametrize("classes", [(0, 1, UNKNOWN), (0, UNKNOWN, UNKNOWN)])
def test_an_untaught_thing_is_unknown_unless_guessing(garden, classes):
    image, truth = garden.photo(12)
    labelling = garden.label(garden.lessons(6, classes=classes), image)
    found = labelling.full_map(image, garden.size, False)
    assert np.mean(found[truth == 2] == UNKNOWN) > 0.7
    assert np.mean(found[truth == 0] == 0) > 0.9
    assert set(np.unique(labelling.full_map(image, garden.size, True))) == set(classes) - {UNKNOWN}


@pytest.mark.parametrize("noise", [0, 3])
@pytest.mark.parametrize("grey", [0, 12, 128, 255])
def test_a_blank_frame_is_unknown(garden, taught, grey, noise):
    image = plain(grey, noise=noise)
    labelling = garden.label(taught, image)
    assert shares_of(labelling.cells(), 3)[-1] == 1
    assert (labelling.full_map(image, garden.size, False) == UNKNOWN).all()


def test_a_dark_frame_is_unknown(garden, taught):
    assert shares_of(garden.label(taught, garden.photo(0)[0] // 14).cells(), 3)[-1] == 1


def test_clear_sky_and_taught_snow_are_not_blank(garden, taught):
    snow = garden.lesson("snow", plain((232, 234, 238)), np.zeros((240, 320), np.uint8), [3])
    assert shares_of(garden.label([*taught, snow], plain((225, 228, 232), seed=1), 4).cells(), 4)[3] > 0.9
    assert shares_of(garden.label([*taught, snow], plain((115, 160, 235)), 4).cells(), 4)[0] > 0.9


@pytest.mark.parametrize("class_count", [0, 2])
def test_with_nothing_taught_all_is_unknown(garden, class_count):
    image, mask = garden.photo(0)
    empty = garden.lesson("a", image, np.full_like(mask, UNKNOWN), range(class_count))
    for lessons in [], [empty]:
        labelling = garden.label(lessons, image, class_count)
        assert shares_of(labelling.cells(), class_count).tolist() == [0] * class_count + [1]
        assert (labelling.full_map(image, (5, 4), True) == np.full((4, 5), UNKNOWN)).all()


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (4000, 2), (240, 320)])
def test_any_shape_of_photo_gets_a_map(garden, taught, size):
    image = cv2.resize(garden.photo(0)[0], size)
    found = garden.label(taught, image).full_map(image, size, True)
    assert found.shape == size[::-1]
    assert found.max() <= 2


def test_a_huge_map_of_many_classes_needs_little_more_than_itself(garden):
    image = np.random.default_rng(0).integers(0, 256, (10, 10, 3), np.uint8).repeat(24, 0).repeat(32, 1)
    mask = np.arange(100, dtype=np.uint8).reshape(10, 10).repeat(24, 0).repeat(32, 1)
    labelling = garden.label([garden.lesson("a", image, mask, range(100))], image, 100)
    tracemalloc.start()
    found = labelling.full_map(image, (8000, 6000), True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.mean(found[::25, ::25] == mask) > 0.85
    assert peak < found.nbytes + 10e6
