"""What the default export costs a frame, on a small store and a large one whose results are current.

Usage: python bench/many_frames.py
"""

import tempfile
from pathlib import Path

from harness import lookback

from firmware.analysis.results import FLAGS, LABELS, PLACE, Results
from store import records
from store.checksum import to_json
from store.fact import Draft
from store.register import Register
from store.store import Store

COUNTS = 1, 1000, 17_500


def fill(store: Store, count: int) -> None:
    """A walk with poses, positions and eight classes. Every tenth frame is at a place."""
    names = [(records.CLASS, f"class {i}") for i in range(8)] + [(records.PLACE, "Barn")]
    *classes, place = ids = [Register(store.facts, kind).enrol(name) for kind, name in names]
    drafts = [Draft(records.listing_of(kind), key, True) for (kind, _), key in zip(names, ids, strict=True)]
    mounting = {"hfov_deg": 62, "camera_from_imu": [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}
    store.facts.commit([*drafts, Draft(records.CALIBRATION, "c", mounting)])
    turn = [0.7, -0.7, 0.1, 0.1]
    attitude = {"world_from_imu": turn, "gyro_only": turn, "has_heading": True, "settled": True, "epoch": 0}
    shot = {"photo": "0" * 64, "source": "", "calibration": "c", "attitude": attitude}
    frames = store.facts.commit(
        [
            Draft(records.FRAME, f"{i:024x}", shot | {"moment": moment, "position": [50 + i * 1e-5, 10.0]})
            for i in range(count)
            for moment in [{"boot": "b", "monotonic_s": 2.0 * i, "utc_s": 1.78e9 + 2 * i, "trusted": True}]
        ]
    )
    stamps, shares = Results(store, "default").stamps(), dict.fromkeys(classes, 0.11)
    store.derived.put(
        (f"{part}/{frame.id}", stamps[part], to_json(value))
        for i, frame in enumerate(frames)
        for part, value in ((LABELS, shares), (PLACE, {"sure": None if i % 10 else place}), (FLAGS, []))
    )


if __name__ == "__main__":
    for count in COUNTS:
        with tempfile.TemporaryDirectory() as scratch:
            with Store(Path(scratch) / "store") as store:
                fill(store, count)
            cost = lookback(store.folder, "export", Path(scratch) / "out")
        print(f"{count:6} frames: {cost.cpu_s:.2f} s of CPU, {cost.peak_mb:.0f} MB", flush=True)
