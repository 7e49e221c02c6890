import pytest

from bench import fuzz


@pytest.mark.filterwarnings("ignore::UserWarning:PIL.TiffImagePlugin")
@pytest.mark.parametrize("reader", fuzz.readers(), ids=lambda reader: reader.name)
def test_a_mutated_file_is_read_or_refused_by_name(reader, tmp_path):
    outcomes, faults = fuzz.fuzz(reader, fuzz.lay(tmp_path), 100, seed=0)
    assert not faults
    assert outcomes.total() == 100
    assert outcomes["refused"]
