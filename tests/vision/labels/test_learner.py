import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

from vision.arrays import UNKNOWN
from vision.labels import Lesson, learn
from vision.labels.sample import ENOUGH_LESSONS_PER_CLASS


@pytest.fixture(scope="module")
def lessons(garden):
    return garden.lessons(4)


def copies(lesson, count):
    return [replace(lesson, key=f"copy {i:04}") for i in range(count)]


@settings(max_examples=8)
@given(st.permutations([0, 1, 2, 3, 3]))
def test_order_and_repeats_do_not_matter(lessons, order):
    np.testing.assert_equal(learn([lessons[i] for i in order], 3), learn(lessons, 3))


def test_a_model_survives_the_cache(lessons):
    for model in learn(lessons, 3), learn([], 3):
        np.testing.assert_equal(load(save(model)), model)


def test_merged_and_renumbered_classes(garden, lessons):
    image, truth = garden.photo(10)
    labelling = garden.label([replace(each, classes=(4, 1, 1)) for each in lessons], image, 6)
    assert np.mean(labelling.full_map(image, garden.size, True) == np.array([4, 1, 1])[truth]) > 0.97
    assert labelling.shares()[[0, 2, 3, 5]].sum() == 0


def test_one_dab_counts_beside_many_lessons_but_does_not_take_over(garden, lessons):
    image, truth = garden.photo(10)
    y, x = np.argwhere(truth == 2).mean(axis=0).astype(int)
    mask = np.full_like(truth, UNKNOWN)
    mask[y - 8 : y + 8, x - 8 : x + 8] = 2
    many = copies(replace(lessons[0], classes=(0, 1, UNKNOWN)), 400)
    found = garden.label([*many, garden.lesson("last", image, mask)], image).full_map(
        image, garden.size, True
    )
    assert np.mean(found[truth == 2] == 2) > 0.8
    assert np.mean((found == truth)[truth != 2]) > 0.95


def test_many_lessons_take_bounded_reading_and_memory(lessons):
    reads = []

    def read():
        reads.append(1)
        return lessons[len(reads) % 4].load()

    many = copies(Lesson("", (0, 1, 2), read), 1300)
    tracemalloc.start()
    model = learn(many, 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(reads) == ENOUGH_LESSONS_PER_CLASS
    assert peak < 45e6
    assert all(np.isfinite(array).all() for array in model.values())
