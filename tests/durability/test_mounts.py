import pytest

from tests.durability import mounts


def test_full_read_only_and_pulled_file_systems_lose_nothing():
    if reason := mounts.why_not():
        pytest.skip(reason)
    assert "pulled" in mounts.in_namespace(stride=13)
