import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from store.errors import BadFileError
from store.formats.imu import CHUNK_ROWS, read_imu

HEADER = "t,gx,gy,gz,ax,ay,az"


def rows(times, rest="0.1,0,0,0,0,9.8"):
    return "".join(f"{time},{rest}\n" for time in times)


def read(path):
    errors, warnings = [], []
    samples = np.concatenate(list(read_imu(path, errors.append, warnings.append)))
    return samples, [error.cause for error in errors], warnings


def test_decimal_commas_and_a_slower_compass(put):
    text = "T;GX;GY;GZ;AX;AY;AZ;MX;MY;MZ\n0;0,1;0;0;0;0;9,8;1;2;3,5\n0,01;0,1;0;0;0;0;9,8;;;\n"
    samples, errors, warnings = read(put("imu.csv", text))
    expected = [[0, 0.1, 0, 0, 0, 0, 9.8, 1, 2, 3.5], [0.01, 0.1, 0, 0, 0, 0, 9.8, *[np.nan] * 3]]
    np.testing.assert_array_equal(samples, expected)
    assert errors == warnings == []


def test_bad_rows_and_gaps_are_named(put):
    bad = "0.021,nan,0,0,0,0,9.8\n0.022,0,x,0,0,0,9.8\n0.023,0,0,1e9,0,0,9.8\n0.024,0,0\n"
    path = put("imu.csv", f"{HEADER}\n" + rows([0, 0.01, 0.02]) + bad + rows([0.005, 0.03, 5, 5.01]))
    samples, errors, warnings = read(path)
    assert samples[:, 0].tolist() == [0, 0.01, 0.02, 0.03, 5, 5.01]
    assert np.isnan(samples[:, 7:]).all()
    assert sorted(errors) == [
        "line 5 is left out: gx is missing or NaN",
        "line 6 is left out: gy is 'x', not a number",
        "line 7 is left out: gz is 1e+09, beyond any sensor's range",
        "line 8 is left out: gz is missing or NaN",
        "line 9 is left out: time runs backwards from 0.02, at t = 0.005",
    ]
    assert warnings == [f"{path}: a gap of 4.97 s before line 11"]


@given(
    start=st.sampled_from([0, 1, 500, CHUNK_ROWS - 70, CHUNK_ROWS - 1, CHUNK_ROWS]),
    length=st.integers(1, 20),
    jump_s=st.sampled_from([1.0, 1e6, -100.0]),
)
def test_wild_times_cost_only_their_own_rows(tmp_path_factory, start, length, jump_s):
    start = max(start, 50) if jump_s < 0 else start  # at the very start, an early time is only a gap
    times = np.arange(CHUNK_ROWS + 200) / 100
    wild = slice(start, start + length)
    expected = np.delete(times, wild)
    times[wild] += jump_s
    path = tmp_path_factory.getbasetemp() / "wild.csv"
    path.write_text(f"{HEADER}\n" + rows(times))
    samples, errors, _ = read(path)
    np.testing.assert_array_equal(samples[:, 0], expected)
    assert len(errors) == min(length, 6)
    assert errors[0].startswith(f"line {start + 2} ")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}\n" + rows(np.arange(50) * 10), "seems to be in ms"),
        (f"{HEADER}\n" + rows(np.arange(50) / 100, "0,0,0,0,0,1"), "seem to be in g"),
        (f"{HEADER}\n" + rows(np.arange(50) / 100, "0,0,90,0,0,9.8"), "seem to be in deg/s"),
        (HEADER.replace("gx", "gx (deg/s)") + "\n" + rows([0]), "gx is in deg/s"),
        (f"{HEADER},mx\n", "mx, my, mz, or none"),
        (f"{HEADER}\n", "no usable samples"),
    ],
    ids=lambda text: text[-20:],
)
def test_an_unusable_file_gives_no_samples(put, text, cause):
    with pytest.raises(BadFileError, match=cause):
        next(read_imu(put("imu.csv", text), print, print))
