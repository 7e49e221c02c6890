"""Reads an export with exiftool, GDAL's ogrinfo and mapillary_tools. Exits 1 if one of them disagrees.

Usage: python bench/system/readers.py MAPILLARY_TOOLS [PHOTO]

exiftool tags the photos that go in, so neither side of a check is Lookback's own. Of mapillary_tools only
`process` is run, which works offline. PHOTO, if given, lends its pixels and its camera's tags.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

COMMAND = str(shutil.which("lookback", path=Path(sys.executable).parent))
CORNERS = [(55.6981667, 13.1953889), (-33.9, 151.2), (40.7, -74.0), (-0.25, -0.125)]
NAMES = ["=1+1", "<b>", "../x", "é & ü"]
STEPS, STEP_DEG = 3, 0.0002
POSITIONS = [(lat + step * STEP_DEG, lon) for lat, lon in CORNERS for step in range(STEPS)]


def run(*words: object) -> str:
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{words[0]} failed: {done.stderr}")
    return done.stdout


def make_export(folder: Path, sample: Path | None) -> Path:
    (folder / "in").mkdir()
    lookback = COMMAND, "--store", folder / "store", "--engine", "paper-quick"
    for i, (lat, lon) in enumerate(POSITIONS):
        path = folder / f"in/{i}.jpg"
        if sample:
            shutil.copyfile(sample, path)
        else:
            blocks = np.random.default_rng(i).integers(0, 256, (24, 32, 3), np.uint8)
            Image.fromarray(blocks).resize((320, 240)).save(path)
        tags = {
            "DateTimeOriginal": f"2026:05:01 23:3{i // STEPS * 2}:{i:02}",
            "SubSecTimeOriginal": "25",
            "OffsetTimeOriginal": "-03:30",
            "GPSLatitude": abs(lat),
            "GPSLatitudeRef": "NS"[lat < 0],
            "GPSLongitude": abs(lon),
            "GPSLongitudeRef": "EW"[lon < 0],
            "GPSImgDirection": 30 * i + 0.25,
            "GPSImgDirectionRef": "T",
        }
        run("exiftool", "-n", "-overwrite_original", *(f"-{tag}={it}" for tag, it in tags.items()), path)
    run(*lookback, "import", folder / "in")
    for i, name in enumerate(NAMES):
        run(*lookback, "places", "add", name)
        run(*lookback, "places", "confirm", folder / f"in/{i * STEPS}.jpg", name)
    run(*lookback, "export", folder / "out", "--photos")
    return folder / "out"


def agree(found: object, wanted: object) -> bool:
    return np.shape(found) == np.shape(wanted) and np.allclose(found, wanted, rtol=0, atol=2e-7)


def points(text: str) -> list[tuple[float, float]]:
    return [(float(lat), float(lon)) for lon, lat in re.findall(r"POINT \((\S+) (\S+)\)", text)]


def checks(out: Path, mapillary_tools: str) -> dict[str, bool]:
    photos, steps = sorted(out.glob("photos/*/*.jpg")), range(len(POSITIONS))
    bearings = [30 * i + 0.25 for i in steps]
    tags = json.loads(run("exiftool", "-j", "-n", *photos))
    layer = {name: run("ogrinfo", "-al", out / f"{name}.geojson") for name in ("frames", "visits")}
    track, stops = (run("ogrinfo", out / "routes.gpx", name) for name in ("track_points", "waypoints"))
    table = run(
        "ogrinfo", "-al", "-oo", "X_POSSIBLE_NAMES=lon", "-oo", "Y_POSSIBLE_NAMES=lat", out / "frames.csv"
    )
    run(mapillary_tools, "process", out / "photos", "--desc_path", out.parent / "described.json")
    described = sorted(json.loads((out.parent / "described.json").read_text()), key=lambda it: it["filename"])
    return {
        "exiftool: positions": agree([(it["GPSLatitude"], it["GPSLongitude"]) for it in tags], POSITIONS),
        "exiftool: local times": [it["SubSecDateTimeOriginal"] for it in tags]
        == [f"2026:05:01 23:3{i // STEPS * 2}:{i:02}.250-03:30" for i in steps],
        "exiftool: GPS times": [it["GPSDateTime"] for it in tags]
        == [f"2026:05:02 03:0{i // STEPS * 2}:{i:02}.25Z" for i in steps],
        "exiftool: bearings": [(it["GPSImgDirection"], it["GPSImgDirectionRef"]) for it in tags]
        == [(degrees, "T") for degrees in bearings],
        "ogrinfo: frames.geojson": agree(points(layer["frames"]), POSITIONS),
        "ogrinfo: frames.csv": agree(points(table), POSITIONS),
        "ogrinfo: GPX tracks": agree(points(track), POSITIONS) and "2026/05/02 03:00:00.250+00" in track,
        "ogrinfo: names": all(
            f"(String) = {name}\n" in text for name in NAMES for text in (layer["visits"], stops)
        ),
        "mapillary_tools: positions": agree(
            [(it["MAPLatitude"], it["MAPLongitude"]) for it in described], POSITIONS
        ),
        "mapillary_tools: times": [it["MAPCaptureTime"] for it in described]
        == [f"2026_05_02_03_0{i // STEPS * 2}_{i:02}_250" for i in steps],
        "mapillary_tools: bearings": agree(
            [it["MAPCompassHeading"]["TrueHeading"] for it in described], bearings
        ),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        found = checks(make_export(Path(scratch), Path(sys.argv[2]) if sys.argv[2:] else None), sys.argv[1])
    for what, passed in found.items():
        print("ok    " if passed else "FAILED", what)
    sys.exit(not all(found.values()))
