import pytest

from store.formats.phenocam.names import read_meta


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_meta_file_may_have_any_line_ends(tmp_path, end):
    (tmp_path / "a.meta").write_bytes(f"model=x{end}exposure=88{end}balance=1{end}".encode())
    assert read_meta(tmp_path / "a.jpg") == {"exposure": 88, "balance": 1}
