import pytest

from store.errors import BadFileError
from store.formats.pose import read_pose


def test_no_pose_file(put):
    put("b.pose.json", '{"hfov_deg": 60}')
    assert read_pose(put("a.jpg")) == {}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["v.a.pose.json", "v.A.Pose.JSON"])
def test_as_people_type_it(put, name, encoding):
    put(name, '{"Pitch_deg": "-2,5", "roll_deg": 0, "heading_deg": null, "note": "é"}'.encode(encoding))
    assert read_pose(put("v.a.JPG")) == {"pitch_deg": -2.5, "roll_deg": 0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ('{"pitch_deg": 1', "half-written"),
        ("[" * 100_000, "not valid JSON"),
        ("[1]", "one JSON object"),
        ("{}", "has none of"),
        ('{"pitch_deg": NaN, "roll_deg": 0}', "pitch_deg must be a number"),
        ('{"pitch_deg": true, "roll_deg": 0}', "pitch_deg must be a number"),
        ('{"pitch_deg": 100, "roll_deg": 0}', "from -90 to 90"),
        ('{"hfov_deg": 1.05}', "from 2 to 179"),
        ('{"pitch_deg": 10}', "needs both"),
        ('{"pitch": 10, "roll": 0, "hfov_deg": 60}', "as pitch_deg"),
    ],
    ids=lambda text: text[:20],
)
def test_faults_are_named(put, text, cause):
    path = put("a.pose.json", text)
    with pytest.raises(BadFileError, match=cause) as caught:
        read_pose(put("a.jpg"))
    assert caught.value.path == path
