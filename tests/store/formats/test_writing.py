import json
from pathlib import PurePath

import numpy as np

from store.formats.annotation import Annotation
from store.formats.labelme import read_labelme
from store.formats.writing import Picture, Writer

SIZE = (64, 48)


def test_a_corrected_guess_keeps_the_lesson_and_a_flag_confirms_the_rest(tmp_path, picture):
    mask = np.zeros(SIZE[::-1], np.uint8)
    mask[30:] = 1
    taught = Annotation.dab("moss", SIZE, 0.5, 0.8, 0.05)
    photo = Picture(PurePath("a"), picture(), ".jpg", {})
    path = Writer(tmp_path, "labelme", ["sky", "grass"]).write(photo, mask, as_guess=True, taught=taught)
    assert read_labelme(path, SIZE) is None
    document = json.loads(path.read_text())
    document["shapes"][0]["flags"]["confirmed"] = True
    path.write_text(json.dumps(document))
    learned = read_labelme(path, SIZE)
    assert learned.classes == ("moss", "sky")
    assert np.array_equal(learned.mask == 0, taught.mask == 0)
    path.write_text(json.dumps(document | {"flags": {"confirmed": True}}))
    assert read_labelme(path, SIZE).classes == ("grass", "moss", "sky")
