import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from store.formats.annotation import MAX_MASK_PIXELS, Annotation, overlaid

NAMES = ["tree", "sky", "grass"]
masks = arrays(np.uint8, (3, 4), elements=st.sampled_from([0, 1, 2, 255]))


def named(classes, mask):
    return [classes[value] if value != 255 else None for value in mask.ravel()]


def test_classes_are_tidy_unique_used_and_sorted():
    names = ["Tall  Grass", " Sky", "sky", "unused", "__ignore__", "Unknown"]
    annotation = Annotation.of(names, np.array([[0, 1, 2, 4, 5, 255]], np.uint8))
    assert annotation.classes == ("sky", "tall grass")
    assert annotation.mask.tolist() == [[1, 0, 0, 255, 255, 255]]


@given(masks)
def test_the_digest_is_of_meaning_and_survives_storage(mask):
    annotation = Annotation.of(NAMES, mask)
    assert Annotation.of(NAMES[::-1], np.where(mask == 255, mask, 2 - mask)).digest == annotation.digest
    assert Annotation.from_png(annotation.classes, annotation.to_png()).digest == annotation.digest
    mask[0, 0] = 255 if mask[0, 0] != 255 else 0
    assert Annotation.of(NAMES, mask).digest != annotation.digest


@given(masks, masks)
def test_the_second_wins_where_it_is_annotated(below, above):
    other = ["rock", "tree", "water"]
    both = overlaid(Annotation.of(NAMES, below), Annotation.of(other, above))
    expected = [top or bottom for top, bottom in zip(named(other, above), named(NAMES, below), strict=True)]
    assert named(both.classes, both.mask) == expected
    assert set(both.classes) == set(expected) - {None}


def test_reducing_keeps_single_pixels():
    mask = np.full((3000, 4000), 255, np.uint8)
    mask[2000:] = 0
    dabs = np.arange(100, 1000, 37)
    mask[dabs, dabs] = 1
    mask[2500, 1001] = 2
    small = Annotation.of(["a", "b", "c"], mask).mask
    assert 0.99 * MAX_MASK_PIXELS < small.size <= MAX_MASK_PIXELS
    assert abs((small == 0).mean() - 1 / 3) < 0.002
    assert len(dabs) <= (small == 1).sum() <= 4 * len(dabs)
    assert np.abs(np.argwhere(small == 2)[0] / small.shape - (2500 / 3000, 1001 / 4000)).max() < 0.002
