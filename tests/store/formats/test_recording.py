import json
from datetime import UTC, datetime

import numpy as np
import pytest

from store.errors import BadFileError
from store.formats.recording import read_recording

TURNED = [[0.71, -0.71, 0], [0.71, 0.71, 0], [0, 0, 1]]


@pytest.fixture
def folder(put):
    def write(frames="t,file\n1,a.jpg\n", **changes):
        fields = {"hfov_deg": 62, "camera_from_imu": TURNED, "start": "2026-06-21T14:00:00Z"}
        put("recording.json", json.dumps(fields | changes))
        put("IMU.csv")
        return put("frames.csv", frames).parent

    return write


@pytest.mark.parametrize(
    "start", ["2026-06-21T14:00:00Z", "2026-06-21T16:00+02:00", "2026-06-21 14:00:00", "2026/06/21 14:00 UTC"]
)
def test_a_recording(folder, start):
    recording = read_recording(folder("t;file\n2,5;f\\b.jpg\n1;a.jpg\n1;a.jpg\n", start=start), pytest.fail)
    assert (recording.start, recording.start.tzinfo) == (datetime(2026, 6, 21, 14, tzinfo=UTC), UTC)
    assert recording.frames == [(1, "a.jpg"), (2.5, "f\\b.jpg")]
    assert recording.path_of("f\\b.jpg") == recording.folder / "f" / "b.jpg"
    assert recording.imu.samefile(recording.folder / "IMU.csv")
    assert np.allclose(recording.camera_from_imu, TURNED, atol=0.01)
    assert np.allclose(recording.camera_from_imu @ recording.camera_from_imu.T, np.eye(3))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"nan,b.jpg", "must be a number"),
        (b"1e15,b.jpg", "not a possible time"),
        (b"2,", "no file is named"),
        (b"2,..\\b.jpg", "outside"),
        (b"2,/b.jpg", "outside"),
        (b"2,C:b.jpg", "outside"),
        (b"2,\xe9.jpg", "not UTF-8"),
    ],
)
def test_a_bad_frame_row_is_left_out(folder, row, cause):
    errors = []
    assert read_recording(folder(b"t,file\n" + row + b"\n1,a.jpg\n"), errors.append).frames == [(1, "a.jpg")]
    [error] = errors
    assert error.cause.startswith("line 2 ")
    assert cause in error.cause


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"camera_from_imu": None}, "has no camera_from_imu"),
        ({"camera_from_imu": [[1, 0], [0, 1]]}, "3 rows of 3"),
        ({"camera_from_imu": [[1, 0, 0], [1, 0, 0], [0, 0, 1]]}, "not a rotation"),
        ({"camera_from_imu": [[1, 0, 0], [0, 1, 0], [0, 0, -1]]}, "mirror image"),
        ({"start": "01/02/2026 14:00"}, "year first"),
        ({"hfov_deg": 0}, "hfov_deg must be from"),
    ],
)
def test_a_bad_description_is_named(folder, changes, cause):
    with pytest.raises(BadFileError, match=rf"recording\.json: .*{cause}"):
        read_recording(folder(**changes), pytest.fail)


def test_another_folder_is_not_a_recording(tmp_path):
    with pytest.raises(BadFileError, match="is not a recording"):
        read_recording(tmp_path, pytest.fail)
