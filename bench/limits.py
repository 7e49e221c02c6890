"""Peak memory and CPU time of the real command on one core: large ordinary files, and files past each limit.

python bench/limits.py [refusals] [large]
"""

import io
import json
import shutil
import struct
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

COMMAND = str(shutil.which("lookback", path=Path(sys.executable).parent))
CAP_MB = 300
PHONE = (8160, 6144)
# A child starts with its parent's peak, so a small parent stands between.
MEASURE = """
import os, resource, subprocess, sys
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(status, used.ru_maxrss * 1024 / 1e6, used.ru_utime + used.ru_stime)
"""


class Run(NamedTuple):
    status: float
    peak_mb: float
    cpu_s: float
    said: str


def run(store: Path, *words: object) -> Run:
    command = [sys.executable, "-S", "-c", MEASURE, COMMAND, "--store", str(store), *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    status, peak_mb, cpu_s = map(float, done.stdout.split())
    return Run(status, peak_mb, cpu_s, done.stderr)


def coded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    picture.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def jpeg_claiming(size: tuple[int, int], **options: Any) -> bytes:
    data = coded(Image.new("RGB", (64, 48)), "JPEG", **options)
    return data.replace(struct.pack(">BHH", 8, 48, 64), struct.pack(">BHH", 8, *size[::-1]), 1)


def png_claiming(size: tuple[int, int], interlaced: bool = False) -> bytes:
    data = coded(Image.new("RGB", (64, 48)), "PNG")
    header = b"IHDR" + struct.pack(">II4B?", *size, 8, 2, 0, 0, interlaced)
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def zipped(members: dict[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w", compression, compresslevel=9) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def zip_listing(members: int) -> bytes:
    """Its end still says that it has one."""
    data = zipped({"a": b""})
    start, end = data.index(b"PK\1\2"), data.index(b"PK\5\6")
    listing = data[start:end] * members
    return data[:start] + listing + data[end : end + 12] + struct.pack("<I", len(listing)) + data[end + 16 :]


def labelme(shapes: list[dict[str, Any]]) -> bytes:
    return json.dumps({"flags": {}, "shapes": shapes, "imagePath": "a.jpg"}).encode()


def past_limits() -> Iterator[tuple[str, str, bytes | int, str]]:
    """The command, the file's name, its content or length, and words of the refusal."""
    dot = {"label": "sky", "shape_type": "point", "points": [[1, 1]]}
    scans = jpeg_claiming((64, 48), progressive=True)
    yield "import", "pixels.jpg", jpeg_claiming((60_000, 60_000)), "120 megapixels"
    yield "import", "progressive.jpg", jpeg_claiming((9000, 6000), progressive=True), "52 megapixels"
    yield "import", "full-colour.jpg", jpeg_claiming(PHONE, progressive=True, subsampling=0), "26 megapixels"
    yield (
        "import",
        "scans.jpg",
        scans[:-2] + scans[scans.rfind(b"\xff\xda") : -2] * 200 + scans[-2:],
        "100 scans",
    )
    yield "import", "bytes.jpg", 101_000_000, "100 MB"
    yield "import", "pixels.png", png_claiming(PHONE), "25 megapixels"
    yield "import", "pixels.labels.png", png_claiming((60_000, 60_000)), "120 megapixels"
    yield "import", "side.labels.png", png_claiming((100_000_000, 1)), "65500 pixels"
    yield "import", "interlaced.labels.png", png_claiming(PHONE, interlaced=True), "25 megapixels"
    yield "import", "bytes.json", 41_000_000, "40 MB"
    yield "import", "values.json", b"[" + b"[]," * 5_000_000 + b"[]]", "1000000 values"
    yield "import", "nested.json", b"[" * 500_000, "nested too deeply"
    yield "import", "shapes.json", labelme([dot] * 10_001), "10000 shapes"
    yield "import", "points.json", labelme([{"label": "sky", "points": [[1, 1]] * 10_001}]), "10000 points"
    yield "import", "classes.json", labelme([dot | {"label": f"c{i}"} for i in range(256)]), "255 classes"
    yield "import", "bytes.pose.json", 1_000_001, "1 MB"
    yield "import", "places.csv", 1_000_001, "1 MB"
    yield "import", "deep.zip", zipped({"a/" * 20 + "b": b""}), "limit of 16"
    yield "import", "inner.zip", zipped({"a.zip": b""}), "another zip"
    yield "import", "members.zip", zipped({str(i): b"" for i in range(20_001)}), "20000 files"
    yield "import", "names.zip", zipped({f"{i:060000}": b"" for i in range(90)}), "5 MB"
    yield "import", "directory.zip", zip_listing(1_000_000), "20000 files"
    yield "merge", "directory.lookback", zip_listing(1_000_000), "150000 files"
    yield "run", "frames.csv", b"t,file\n" + b"1,a.jpg\n" * 250_001, "250000 rows"
    bomb = zipped({"facts.log": bytes(101_000_000)})
    yield "import", "bomb.zip", bomb, "100 MB"
    yield "merge", "bomb.lookback", bomb, "100 times"
    yield "merge", "bzip2.lookback", zipped({"facts.log": b""}, zipfile.ZIP_BZIP2), "deflate"
    yield "gpx", "bytes.gpx", 51_000_000, "50 MB"
    yield "gpx", "nested.gpx", b"<gpx>" + b"<a>" * 100_000, "limit of 32"
    yield "gpx", "entities.gpx", b'<!DOCTYPE gpx [<!ENTITY a "b">]><gpx>&a;</gpx>', "entities"
    yield "settings", "bytes.toml", 100_001, "0.1 MB"
    yield "settings", "dotted.toml", b"a." * 40_000 + b"a = 1", "1000 characters"


def lay(folder: Path, name: str, content: bytes | int) -> Path:
    """With a photo beside it, if it needs one."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / name).open("wb") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)
    if name.endswith((".json", ".labels.png")):
        (folder / f"{name.partition('.')[0]}.jpg").write_bytes(jpeg_claiming((64, 48)))
    if name == "frames.csv":
        (folder / "recording.json").write_text('{"hfov_deg": 60, "start": "2026-06-21T10:00:00Z"}')
    return folder / name


def refusals(top: Path) -> Iterator[tuple[str, Run, bool]]:
    for command, name, content, cause in past_limits():
        path = lay(top / name, name, content)
        words = {
            "settings": ("--settings", path, "settings", "show"),
            "run": ("run", "--replay", path.parent),
        }
        done = run(top / "store", *words.get(command, (command, path)))
        yield name, done, done.status != 0 and name in done.said and cause in done.said


def large(top: Path) -> Iterator[tuple[str, Run, bool]]:
    width, height = PHONE
    tile = Image.fromarray(np.random.default_rng(0).normal(120, 7, (768, 1020, 3)).astype(np.uint8))
    photo = Image.fromarray(np.tile(np.asarray(tile), (8, 8, 1)))
    photo.paste((110, 170, 240), (0, 0, width, height // 4))
    mask = Image.new("P", PHONE, 1)
    mask.putpalette([0, 128, 255, 0, 160, 0])
    mask.paste(0, (0, 0, width, height // 4))
    baseline, indexed = coded(photo, "JPEG", quality=94), coded(mask, "PNG", bits=8)
    classes = b"sky:0,128,255\ngrass:0,160,0\n"
    corners = {"sky": [[0, 0], [width, 1500]], "grass": [[0, 1600], [width, height]]}
    boxes = labelme([{"label": it, "shape_type": "rectangle", "points": corners[it]} for it in corners])
    cases = {
        "mask": {"a.jpg": baseline, "a.labels.png": indexed, "classes.txt": classes},
        "colours": {
            "a.jpg": baseline,
            "a.labels.png": coded(mask.convert("RGB"), "PNG"),
            "classes.txt": classes,
        },
        "labelme": {"a.jpg": baseline, "a.json": boxes},
        "baseline": {"a.jpg": baseline + b"another"},
        "progressive": {"a.jpg": coded(photo, "JPEG", quality=94, progressive=True)},
        "png": {"a.png": coded(photo.crop((0, 0, 6000, 4000)), "PNG", compress_level=1)},
    }
    cases["progressive"]["b.jpg"] = cases["progressive"]["a.jpg"] + b"another"
    for case, files in cases.items():
        (top / case).mkdir()
        for name, data in files.items():
            (top / case / name).write_bytes(data)
    out = top / "out"
    steps: list[tuple[object, ...]] = [("import", top / case) for case in cases]
    steps += [("label", top / case, "--out", out / case) for case in ("mask", "baseline", "progressive")]
    steps += [("label", top / "mask", "--format", it, "--out", out / it) for it in ("labelme", "voc")]
    steps += [("lessons", "export", "--format", "labelme", out / "lessons"), ("import", out / "lessons")]
    steps += [("export", "--labels", "--photos", out / "all")]
    for words in steps:
        done = run(top / "store", *words)
        yield " ".join(map(str, words)).replace(f"{top}/", ""), done, done.status == 0


def main() -> None:
    wrong = 0
    for group in (refusals, large):
        if group.__name__ in sys.argv or not sys.argv[1:]:
            with TemporaryDirectory() as top:
                for name, done, is_right in group(Path(top)):
                    fault = done.said if not is_right else "OVER" if done.peak_mb > CAP_MB else ""
                    wrong += not is_right or done.peak_mb > CAP_MB
                    print(f"{name:50} {done.peak_mb:4.0f} MB {done.cpu_s:5.1f} s  {fault}", flush=True)
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
