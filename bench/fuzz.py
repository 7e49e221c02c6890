"""Seeded mutations of a good file of each kind. A reader must give its result or a message, and soon.

python bench/fuzz.py [CASES_A_READER] [SEED]
"""

import base64
import io
import json
import random
import re
import signal
import struct
import sys
import warnings
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from firmware import settings_file
from store.checksum import seal, to_json
from store.errors import LookbackError
from store.formats import archive, gpx, labelme, lists, masks, photo, pose, recording, region_file, voc
from store.formats.imu import read_imu
from store.formats.phenocam import lists as phenocam
from store.formats.phenocam.names import read_meta
from store.formats.table import Skipped
from store.records import CLASS, LESSON, PLACE
from store.source import BUNDLE_MARKER, opened
from store.store import MARKING
from store.vetting import vet_mask, vetted

HANG_S = 2  # of CPU
SIZE = (32, 24)
ODD_TEXT = [
    *("", "-1", "0", "1e999", "1e308", "NaN", "9" * 30, "9" * 5000, "null", "true", "[]", "{}", "[[]]", '""'),
    *('"\\ud800"', '"\\u0000"', "\0", '"', "\r", "\n", ",", ";", "²", "٣", "İ", "../..", "0001", "9999"),
]
ODD_BYTES = [b"\0", b"\xff", b"\0\0\0\0", b"\xff\xff\xff\xff", b"\x7f\xff", b"\xff\xfe", b"\x80", b"\x01"]


class Reader(NamedTuple):
    name: str  # of its file
    good: bytes
    read: Callable[[Path], object]


class Hang(BaseException):
    """Not an Exception, or a reader would turn it into a message."""


def coded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    picture.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def zipped(members: dict[str, bytes]) -> bytes:
    with zipfile.ZipFile(out := io.BytesIO(), "w") as file:
        for name, data in members.items():
            file.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def _skipped(path: Path) -> Skipped:
    return Skipped(path, lambda error: None)


def _photo(path: Path) -> object:
    return photo.decode(photo.read_photo(path).jpeg, 100, path)


def _zip(path: Path) -> object:
    archive.holds(path, voc.LABEL_MAP)
    with archive.unpacked(path, path.parent) as folder:
        return list(folder.iterdir())


def _bundle(path: Path) -> object:
    with opened(path) as source:
        return list(source.facts(lambda damage: None))


def _fact(path: Path) -> object:
    fact = vetted(seal(path.read_bytes()), str(path))  # sealed afresh, to get past the checksum
    if fact.kind == LESSON and fact.value is not None:
        vet_mask(fact.value, str(path))
    return fact


def _recording(path: Path) -> object:
    found = recording.read_recording(path.parent, lambda error: None)
    return (
        found.hfov_deg,
        found.start,
        np.asarray(found.camera_from_imu).tolist(),
        found.frames,
        found.positions,
    )


def _imu(path: Path) -> object:
    return np.concatenate(list(read_imu(path, lambda error: None, lambda text: None))).tolist()


def _list(kind: str) -> Callable[[Path], object]:
    return lambda path: [
        (it.name, it.site) for it in lists.read_list(lists.FoundList(path, kind), _skipped(path))
    ]


def _mask(path: Path) -> object:
    return masks.read_mask(path, SIZE)


def _voc(path: Path) -> object:
    return voc.read_voc(voc.FoundVoc(path.with_name("colours.labels.png"), path.parent, None), SIZE)


def readers() -> list[Reader]:
    tags = Image.Exif()
    tags[Base.Orientation] = 6
    tags.get_ifd(IFD.Exif).update(
        {Base.DateTimeOriginal: "2026:06:21 14:00:00", Base.SubsecTimeOriginal: "25"}
        | {Base.OffsetTimeOriginal: "+02:00", Base.FocalLengthIn35mmFilm: 26}
    )
    tags.get_ifd(IFD.GPSInfo).update(
        {GPS.GPSLatitudeRef: "N", GPS.GPSLatitude: (48, 8, 13), GPS.GPSDateStamp: "2026:06:21"}
        | {GPS.GPSLongitudeRef: "E", GPS.GPSLongitude: (11, 34, 30), GPS.GPSTimeStamp: (12, 0, 0)}
        | {GPS.GPSImgDirectionRef: "T", GPS.GPSImgDirection: 90, GPS.GPSHPositioningError: 5}
    )
    grey = Image.new("L", SIZE)
    grey.paste(1, (0, 12, *SIZE))
    indexed = grey.copy()
    indexed.putpalette([0, 128, 255, 0, 160, 0])
    colour, patch = indexed.convert("RGB"), base64.b64encode(coded(grey, "PNG")).decode()
    counts = {"polygon": 3, "rectangle": 2, "circle": 2, "linestrip": 3, "points": 2, "mask": 2}
    shapes = [
        {"label": kind, "shape_type": kind, "points": [[1, 2], [20, 3.5], [9, 20]][:count], "flags": {}}
        | ({"mask": patch} if kind == "mask" else {"description": "Lookback guess 6 0123456789ab"})
        for kind, count in counts.items()
    ]
    drawing = {"flags": {}, "shapes": shapes, "imagePath": "a.jpg", "imageWidth": 32, "imageHeight": 24}
    shot = {"photo": "a" * 64, "source": "a.jpg", "pose": {"hfov_deg": 60}, "position": [48.1, 11.5]}
    lesson = {"shot": shot, "classes": ["b" * 24, "c" * 24], "mask": patch, "taught_as": "x"}
    fact = to_json({"id": f"{1:012d}-{'d' * 16}", "kind": LESSON, "key": "a" * 64, "value": lesson})
    about = {"hfov_deg": 62.5, "camera_from_imu": np.eye(3).tolist(), "start": "2026-06-21T14:00:00Z"}
    samples = "".join(f"{i / 100:.2f},0.01,-0.02,0.5,0.1,-9.81,0.2,20.5,1.5,-40.5\n" for i in range(25))
    point = '<trkpt lat="48.1{0}" lon="11.5"><time>2026-06-21T14:00:0{0}Z</time></trkpt>\n'
    track = "".join(map(point.format, range(3)))
    texts: list[tuple[str, str, Callable[[Path], object]]] = [
        (
            "a.pose.json",
            '{"pitch_deg": -12.5, "roll_deg": 1.5}',
            lambda it: pose.read_pose(it.with_name("a.jpg")),
        ),
        ("classes.txt", "sky:0,128,255\nprés:0,160,0\n", masks.read_classes),
        ("classes.csv", "class,note\nsky,blue\nprés,green\n", _list(CLASS)),
        (
            "places.csv",
            "name,lat,lon,note\nPré,48.137,11.575,Post\nFord,48°08'N,-11.25,Old gate\n",
            _list(PLACE),
        ),
        ("a.json", json.dumps(drawing), lambda it: labelme.read_labelme(it, SIZE)),
        ("labelmap.txt", "# label:color_rgb\nsky:0,128,255::\ngrass:0,160,0::\n", _voc),
        ("imu.csv", "t,gx,gy,gz,ax,ay,az,mx,my,mz\n" + samples, _imu),
        ("frames.csv", "t,file,lat,lon\n0.5,a.jpg,48.1,11.5\n1.25,in/b.jpg,48.2,-11.5\n", _recording),
        ("recording.json", json.dumps(about), _recording),
        (
            "a.gpx",
            f'<?xml version="1.0" encoding="UTF-8"?>\n<gpx><trk>'
            f"<name>Pré</name><trkseg>\n{track}</trkseg></trk></gpx>\n",
            gpx.read_gpx,
        ),
        (
            "site_info.csv",
            "sitename,lat,lon,elev,tzoffset\nbarn,48.137,11.575,1520.5,-5\nford,47.5,10.5,12,1\n",
            lambda it: phenocam.read_site(it, "barn", _skipped(it)),
        ),
        (
            "roi.csv",
            ",".join(phenocam.ROI_COLUMNS) + "\n2026-05-31,13:00:00,9999-12-31,00:00:00,a.tif,a.jpg\n",
            lambda it: list(phenocam.read_roi_list(it, _skipped(it))),
        ),
        ("a.meta", "exposure=120\nbalance=0\n", lambda it: read_meta(it.with_suffix(".jpg"))),
        (
            "settings.toml",
            '# Pré\n[capture]\nmode = "mounted"\n[mounted]\ninterval_s = 90.5\nhours = "6:00-20:00"\n',
            settings_file.load,
        ),
    ]
    return [
        Reader("a.jpg", coded(colour, "JPEG", exif=tags, optimize=True), _photo),
        Reader("progressive.jpg", coded(colour, "JPEG", progressive=True), _photo),
        Reader("a.png", coded(colour, "PNG", exif=tags), _photo),
        Reader("indexed.labels.png", coded(indexed, "PNG"), _mask),
        Reader("colours.labels.png", coded(colour, "PNG"), _mask),
        Reader("grey.labels.png", coded(grey, "PNG"), _mask),
        Reader("region.png", coded(grey, "PNG"), lambda it: region_file.read_region(it, "a", SIZE)),
        Reader("roi.tif", coded(grey, "TIFF"), phenocam.read_roi_mask),
        Reader("a.zip", zipped({"labelmap.txt": b"sky:0,0,9::", "in/a.png": b"x" * 50}), _zip),
        Reader("a.lookback", zipped({BUNDLE_MARKER: MARKING, "facts.log": seal(fact) + b"\n"}), _bundle),
        Reader("fact", fact, _fact),
        *(Reader(name, text.encode(), read) for name, text, read in texts),
    ]


def mutated(data: bytes, chance: random.Random) -> bytes:
    is_text = b"\0" not in data
    for _ in range(chance.choice((1, 1, 2, 4))):
        at, way = chance.randrange(len(data) + 1), chance.random()
        words = list(re.finditer(rb'"[^"]*"|\[[^][]*\]|[-\w.]+' if way < 0.4 else rb"\w+", data))
        if way < 0.65 and is_text and words:
            word = chance.choice(words)
            other = chance.choice(words)[0] if chance.random() < 0.2 else chance.choice(ODD_TEXT).encode()
            data = data[: word.start()] + other + data[word.end() :]
        elif way < 0.85:
            other = chance.choice([chance.randbytes(1), chance.choice(ODD_BYTES)])
            data = data[:at] + other + data[at + len(other) :]
        elif way < 0.95:
            data = data[:at] + data[max(0, at + chance.randint(-30, 30)) :]
        else:
            data = data[:at]
    return _resealed(data) if data.startswith(photo.PNG_START) else data


def _resealed(png: bytes) -> bytes:
    """With right checksums, or no damage would reach the decoder."""
    data, at = bytearray(png), 8
    while (end := at + 8 + int.from_bytes(data[at : at + 4])) + 4 <= len(data):
        struct.pack_into(">I", data, end, zlib.crc32(data[at + 4 : end]))
        at = end + 4
    return bytes(data)


def lay(folder: Path) -> Path:
    """All the good files, since some are read with their neighbours."""
    for reader in readers():
        (folder / reader.name).write_bytes(reader.good)
    return folder


def _hung(*_: object) -> None:
    raise Hang


def fuzz(reader: Reader, folder: Path, count: int, seed: int) -> tuple[Counter[str], list[str]]:
    """How many were "read" and "refused", and each fault."""
    path, outcomes, faults = folder / reader.name, Counter[str](), []
    reader.read(path)
    before = signal.signal(signal.SIGVTALRM, _hung)
    for case in range(count):
        path.write_bytes(mutated(reader.good, random.Random(f"{reader.name} {seed} {case}")))
        signal.setitimer(signal.ITIMER_VIRTUAL, HANG_S)
        try:
            reader.read(path)
            outcomes["read"] += 1
        except LookbackError as error:
            outcomes["refused"] += 1
            if str(folder) not in str(error):
                faults.append(f"{reader.name}, case {case}: names no file: {error}")
        except (Exception, Hang) as error:
            faults.append(f"{reader.name}, case {case}: {error!r:.150}")
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, before)
    path.write_bytes(reader.good)
    return outcomes, faults


def main(count: int = 2000, seed: int = 0) -> None:
    warnings.simplefilter("error", RuntimeWarning)
    total = Counter[str]()
    with TemporaryDirectory() as top:
        for reader in readers():
            outcomes, faults = fuzz(reader, lay(Path(top)), count, seed)
            total += outcomes + Counter(faults=len(faults))
            print(
                f"{reader.name:20} {dict(outcomes)}, {len(faults)} faults",
                *faults[:5],
                sep="\n  ",
                flush=True,
            )
    print(f"{len(readers())} kinds of file: {dict(total)}")
    sys.exit(total["faults"] > 0)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
