import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vision.geometry import Pose
from vision.level import CELL_PX, WORKING_PIXELS, level

rolls = st.floats(-180, 180) | st.sampled_from([0, 90, -90, 180])
sizes = st.sampled_from([(640, 480), (480, 640), (320, 180), (200, 200)])


def ramps(size):
    """A photo whose red and green are each pixel's x and y."""
    y, x = np.mgrid[: size[1], : size[0]] + 0.5
    return np.round(np.dstack([x / size[0], y / size[1], 0 * x]) * 255).astype(np.uint8)


@given(rolls, sizes)
def test_canvas_points_lead_back_to_the_photo(roll_deg, size):
    levelled = level(ramps(size), Pose.from_angles(10, roll_deg))
    assert not np.remainder(levelled.canvas.shape[:2], CELL_PX).any()
    points = levelled.cell_centres(1)
    inside = levelled.inside(points)
    error = levelled.canvas[inside][:, :2] - 255 * levelled.in_photo(points)[inside]
    assert abs(error).max() < 2
    assert abs(error.mean(axis=0)).max() < 0.3  # rounding gives up to 0.25; half a pixel would be 0.4 or more
    assert inside.sum() == pytest.approx(WORKING_PIXELS, rel=0.08)


@given(st.floats(-60, 60), rolls, sizes)
def test_up_is_at_the_top(pitch_deg, roll_deg, size):
    levelled = level(ramps(size), Pose.from_angles(pitch_deg, roll_deg))
    middle = np.divide(levelled.canvas.shape[1::-1], 2)
    left, right, above, below = levelled.elevation_deg(middle + np.array([[-9, 0], [9, 0], [0, -9], [0, 9]]))
    assert abs(np.degrees(np.arctan2(right - left, above - below))) < 5


@pytest.mark.parametrize(
    "pose", [Pose(), Pose.from_angles(85, 40), Pose.from_angles(-90, 40), Pose.from_angles(0, 2)]
)
def test_unknown_meaningless_or_slight_roll_is_left(pose):
    photo = ramps((320, 240))
    assert np.array_equal(level(photo, pose).canvas, photo)


@pytest.mark.parametrize("quarters", [1, 2, -1])
def test_quarter_turns_lose_nothing(quarters):
    photo = np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)
    assert np.array_equal(level(photo, Pose.from_angles(0, 90 * quarters)).canvas, np.rot90(photo, -quarters))


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000)])
def test_odd_shapes_still_give_cells(size):
    assert min(level(ramps(size), Pose()).cell_centres().shape[:2]) >= 2
