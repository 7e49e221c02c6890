import cv2
import numpy as np

from vision.labels.neighbours import settle


def test_a_boundary_between_votes_moves_to_the_edge_in_the_photo():
    image = np.full((240, 320, 3), (90, 140, 60), np.uint8)
    image[:, 164:] = (170, 80, 60)
    rising = np.tile(np.clip(0.5 + (np.arange(40, dtype=np.float32) - 19.5) / 12, 0, 1), (30, 1))
    left, right = (cv2.resize(plane, (320, 240)) for plane in settle(image, np.stack([1 - rising, rising])))
    assert (abs((left > right).sum(axis=1) - 164) <= 1).all()


def test_a_thin_thing_that_narrowly_wins_its_votes_keeps_its_width():
    image = np.full((240, 320, 3), (90, 140, 60), np.uint8)
    image[:, 160:168] = (100, 135, 65)
    pole = np.full((30, 40), 0.2, np.float32)
    pole[:, 19:22] = (0.35, 0.52, 0.35)
    thin, rest = settle(image, np.stack([pole, 1 - pole]))
    assert (np.flatnonzero((thin > rest).all(axis=0)) == [80, 81, 82, 83]).all()


def test_a_class_ruled_out_in_one_part_gains_nothing_beside_it():
    votes = np.zeros((2, 30, 40), np.float32)
    votes[0], votes[1, :, :20] = 0.8, -30
    assert not settle(np.full((240, 320, 3), 120, np.uint8), votes).argmax(axis=0).any()
