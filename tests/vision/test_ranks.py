import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from vision.ranks import kendall, spearman

VALUES = st.integers(0, 4) | st.floats(-1e6, 1e6)  # the few integers make ties


@pytest.mark.parametrize(("ours", "theirs"), [(spearman, stats.spearmanr), (kendall, stats.kendalltau)])
@given(pairs=st.lists(st.tuples(VALUES, VALUES), min_size=3, max_size=60))
def test_agrees_with_scipy(ours, theirs, pairs):
    first, second = np.array(pairs).T
    assume(np.ptp(first) and np.ptp(second))
    assert ours(first, second) == pytest.approx(theirs(first, second).statistic, abs=1e-9)


@pytest.mark.parametrize("correlation", [spearman, kendall])
@pytest.mark.parametrize(("first", "second"), [([], []), ([1], [2]), ([3, 3, 3], [1, 2, 3])])
def test_no_order_is_no_correlation(correlation, first, second):
    assert correlation(np.array(first), np.array(second)) == 0


@pytest.mark.parametrize("correlation", [spearman, kendall])
def test_unsigned_values_do_not_wrap(correlation):
    assert correlation(np.array([0, 1, 255], np.uint8), np.array([9, 5, 0], np.uint8)) == pytest.approx(-1)
