"""Lookback's PhenoCam figures against vegindex's: the same digits, in a third of the CPU time.

python -m venv peer && peer/bin/pip install vegindex 'numpy<2' 'pandas<3'
python bench/against_vegindex.py peer/bin/python
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
from harness import cost_of, lookback
from PIL import Image

from drivers.simulated import SITES, World
from firmware.phenocam.figures import apparent_sun_deg, figures_of, picture_of
from store.formats.phenocam import lists, names, series

SITE, ROI, POSITION, OFFSET_H, SIZE = "meadow", "GR_1000", (-33.6152, 150.7238), 10, (1296, 960)
START, TARGET = datetime(2025, 12, 20), 3.0
TABLES = ("roistats", "1day", "3day")
PEER = f"""
import sys, time, requests
def offline(*_, **__): raise requests.exceptions.ConnectionError
requests.get = offline
from vegindex import generate_roi_timeseries as stats, generate_summary_timeseries as summary
out, sys.stderr, start = sys.argv[1], sys.stdout, time.process_time()
for tool, options in (stats, []), (summary, ["-p", "1"]), (summary, ["-p", "3"]):
    sys.argv = ["", *options, "{SITE}", "{ROI}"]
    tool.main()
open(out, "w").write(str(time.process_time() - start))
"""


def moments(frames: int) -> Iterator[datetime]:
    """Eight a day from before dawn, over a new year, with a week missing."""
    for number in range(frames):
        day, turn = divmod(number, 8)
        yield START + timedelta(days=day + 7 * (day > 14), hours=3.5 + 2 * turn, seconds=number % 50)


def lay_archive(top: Path, frames: int) -> None:
    rng, folder = np.random.default_rng(0), top / SITE
    scene = cv2.resize(World().render(next(iter(SITES.values()))).image, SIZE)
    scene = np.clip(scene + rng.normal(0, 6, scene.shape), 0, 255).astype(np.uint8)
    for number, taken in enumerate(moments(frames)):
        light = 0.03 if taken.hour < 5 else 40 if number % 37 == 5 else 0.2 if number % 29 == 3 else 1
        gains = light * rng.uniform(0.85, 1.1) * rng.uniform(0.95, 1.05, 3)
        (path := folder / names.photo_path(SITE, taken)).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(cv2.transform(scene, np.diag(gains))).save(path, quality=85)
        if number % 5:
            is_automatic = number % 11 == 0 or number // 8 == 4
            path.with_suffix(".meta").write_text(f"exposure={number}\nbalance={is_automatic:d}\n")
    (folder / "ROI").mkdir()
    change = START + timedelta(days=6)
    rows = []
    for number, span in enumerate([(START, change), (change, lists.OPEN_END)], 1):
        inside = np.zeros(SIZE[::-1], np.uint8)
        cv2.fillPoly(
            inside, [np.array([[100, 400], [1150, 330], [1200, 850], [200, 900]]) + 9 * number], (1,)
        )
        name = f"{SITE}_{ROI}_{number:02d}.tif"
        (folder / "ROI" / name).write_bytes(lists.roi_mask_tiff(inside > 0))
        rows.append(",".join(lists.RoiRow(*span, name, "").cells()))
    notes = {"Site": SITE, "Veg Type": "GR", "ROI ID Number": 1000}
    (folder / f"ROI/{SITE}_{ROI}_roi.csv").write_text(
        lists.table_text("ROI List", notes, lists.ROI_COLUMNS, rows)
    )
    row = f"{SITE},{POSITION[0]},{POSITION[1]},20,{START.date()},2026-12-31,{OFFSET_H},{frames}"
    (top / lists.SITE_INFO).write_text(f"{','.join(lists.SITE_COLUMNS)}\n{row}\n")


def tables(top: Path) -> list[list[str]]:
    paths = (top / SITE / f"ROI/{SITE}_{ROI}_{name}.csv" for name in TABLES)
    return [[line for line in path.read_text().splitlines() if line[0] != "#"] for path in paths]


def vegindex(python: Path, top: Path) -> tuple[float, float]:
    """The CPU time of its figures, and of its process."""
    os.environ.update(PHENOCAM_ARCHIVE_DIR=str(top), PHENOCAM_SITE_INFO=str(top / lists.SITE_INFO))
    cost = cost_of([python, "-c", PEER, top / "cpu_s"])
    return float((top / "cpu_s").read_text()), cost.cpu_s


def ours(top: Path) -> tuple[list[list[str]], float]:
    """The peer's job, from the archive's files to the three tables, and its CPU time."""
    start_s, lines, folder = time.process_time(), [], top / SITE / "ROI"
    paths, roi_list = sorted(top.glob(f"{SITE}/*/*/*.jpg")), folder / f"{SITE}_{ROI}_roi.csv"
    for index, row in enumerate(lists.read_roi_list(roi_list, lists.Skipped(roi_list, print)), 1):
        inside = lists.read_roi_mask(folder / row.mask_file)
        for path in paths:
            if (named := names.named_photo(path)) and row.start <= (taken := named.time(path)) <= row.end:
                [figures] = figures_of(picture_of(path.read_bytes(), path), [inside])
                sun_deg = apparent_sun_deg(POSITION, taken - timedelta(hours=OFFSET_H))
                lines.append(
                    series.roistats_line(taken, path.name, sun_deg, names.read_meta(path), index, figures)
                )
    summaries = [[",".join(series.SUMMARY_COLUMNS), *series.summary_lines(lines, days)] for days in (1, 3)]
    return [[",".join(series.ROISTATS_COLUMNS), *lines], *summaries], time.process_time() - start_s


def agree(what: str, our_tables: list[list[str]], their_tables: list[list[str]]) -> bool:
    for name, our, their in zip(TABLES, our_tables, their_tables, strict=True):
        odd = sorted(set(our) ^ set(their))
        empty = sum(",NA,NA,NA,NA,NA,NA," in line for line in their)
        print(
            f"{what}, {name}: {len(their) - 1} rows, {empty} without figures, {len(odd)} unmatched", *odd[:2]
        )
    return our_tables == their_tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="of the venv that has vegindex")
    parser.add_argument("--frames", type=int, default=240)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as scratch:
        top, store, out = (Path(scratch, name) for name in ("archive", "store", "out"))
        lay_archive(top, options.frames)
        their_s, their_process_s = vegindex(options.python, top)
        our_tables, our_s = ours(top)
        checks = [agree("figures", our_tables, tables(top)), their_s >= TARGET * our_s]
        print(
            f"figures: {our_s:.2f} s against {their_s:.2f} s, {their_s / our_s:.1f} times as fast", flush=True
        )
        costs = {"import": lookback(store, "phenocam", "import", top)}
        costs["first export"] = lookback(store, "phenocam", "export", out, "--keep-flagged")
        checks.append(their_process_s >= TARGET * costs["first export"].cpu_s)
        checks.append(agree("import and export", tables(out), tables(top)))
        costs["next export"] = lookback(store, "phenocam", "export", out)
        exported = tables(out)
        vegindex(options.python, out)
        checks.append(agree("vegindex on our export", exported, tables(out)))
    print(f"whole processes: vegindex {their_process_s:.1f} s", end="")
    print(*(f", {name} {cost.cpu_s:.1f} s and {cost.peak_mb:.0f} MB" for name, cost in costs.items()), sep="")
    sys.exit(not all(checks))


if __name__ == "__main__":
    main()
