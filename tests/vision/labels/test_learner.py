import tracemalloc
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load, save

from vision.arrays import UNKNOWN, shares_of
from vision.labels import Lesson, learn
from vision.labels.sample import draw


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
    assert shares_of(labelling.cells(), 6)[[0, 2, 3, 5]].sum() == 0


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


def test_a_change_among_many_lessons_reads_a_few_and_equals_a_rebuild(lessons):
    reads = []

    def read(i):
        reads.append(i)
        return lessons[i % 4].load()

    many = [Lesson(str(i), (0, 1, 2), partial(read, i)) for i in range(1300)]
    memo = {}
    tracemalloc.start()
    learn(many[1:], 3, memo)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 45e6
    for changed in many, many[:-1]:
        reads.clear()
        model = learn(changed, 3, memo)
        assert len(reads) < 20
        np.testing.assert_equal(model, learn(changed, 3))


@settings(max_examples=10)
@given(st.lists(st.tuples(st.sets(st.integers(0, 59)), st.permutations([0, 1, UNKNOWN])), max_size=4))
def test_the_memo_never_changes_the_sample(lessons, steps):
    memo = {}
    for chosen, classes in steps:
        some = [Lesson(str(i), classes, lessons[i % 4].load) for i in chosen]
        np.testing.assert_equal(draw(some, memo), draw(some, {}))
