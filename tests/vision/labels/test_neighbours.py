import cv2
import numpy as np

from vision.labels.neighbours import settle


def test_a_boundary_between_votes_moves_to_the_edge_in_the_photo():
    image = np.full((240, 320, 3), (90, 140, 60), np.uint8)
    image[:, 164:] = (170, 80, 60)
    rising = np.tile(np.clip(0.5 + (np.arange(40, dtype=np.float32) - 19.5) / 12, 0, 1), (30, 1))
    left, right = (cv2.resize(plane, (320, 240)) for plane in settle(image, np.stack([1 - rising, rising])))
    assert (abs((left > right).sum(axis=1) - 164) <= 1).all()
