"""How well a fixed camera's moves are found and bad frames flagged, on real photos in made weather.

OMP_NUM_THREADS=1 python bench/shifts.py DATA [--held-out]
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg
from harness import analyst_of

from firmware.season.shifts import needed_photos, track
from store.fact import Draft
from store.formats.photo import decode
from store.records import FRAME
from store.store import Store
from vision.arrays import Array, Image
from vision.flow import pixel_grid, sample
from vision.geometry import Pose
from vision.quality import flags_of
from vision.registration.fixed_view import apart_px

SIZE = 640, 480
GRID = pixel_grid((480, 640)).astype(np.float32)
FAULTS: dict[str, Callable[[Image], Array]] = {
    "none": lambda image: image,
    "snow on the lower half": lambda image: np.vstack([image[:120], image[120:] * 0.15 + 205]),
    "a tenth of the light": lambda image: image * 0.1,
    "blur of 3 px": lambda image: cv2.GaussianBlur(image, (0, 0), 3),
    "shake of 11 px": lambda image: cv2.blur(image, (11, 1)),
    "fog leaving 15%": lambda image: image * 0.15 + 170,
    "a leaf on the lens": lambda image: cv2.GaussianBlur(image, (0, 0), 25) * [0.5, 0.7, 0.2],
}


def noisy(image: Array, rng: np.random.Generator) -> Image:
    noise = 2 * rng.standard_normal((*image.shape[:2], 1), np.float32)
    return np.asarray((image + noise).clip(0, 255), np.uint8)


def real_photos(data: Path) -> list[Image]:
    patterns = "scenes/test/*.jpg", "places/gardens/day*.jpg", "street/*.jpg", "walk/recording/**/*.jpg"
    return [decode(path.read_bytes(), 320 * 240)[0] for each in patterns for path in sorted(data.glob(each))]


def flags(images: list[Image]) -> None:
    print(f"{len(images)} real photos:", Counter(str(flags_of(image)) for image in images))
    rng, small = np.random.default_rng(0), [cv2.resize(image, (320, 240)) for image in images[::8]]
    for name, spoil in FAULTS.items():
        print(f"  {name}:", Counter(str(flags_of(noisy(spoil(image), rng))) for image in small))
    start_s = time.process_time()
    for image in small * 10:
        flags_of(image)
    print(f"  {(time.process_time() - start_s) / len(small) * 100:.2f} ms each")


def cut(panorama: Image, heading_deg: float) -> Image:
    """An 80-degree view, of which the camera sees the middle."""
    pose = Pose.from_angles(0, 0, 80, heading_deg)
    rays = pose.rays(pixel_grid((720, 960)) + 0.5, (960, 720)) @ np.transpose(pose.world_from_camera)
    east, north, up = rays.transpose(2, 0, 1).astype(np.float32)
    x, y = np.arctan2(east, north) / (2 * np.pi) + 0.5, 0.5 - np.arcsin(up) / np.pi
    return cv2.remap(panorama, x * panorama.shape[1], y * panorama.shape[0], cv2.INTER_CUBIC)


def turned(angles_deg: Array, hfov_deg: float, zoom: float = 1.0) -> Array:
    """The homography, in shares, of a camera that turns."""
    focal = 0.5 / np.tan(np.radians(hfov_deg / 2))
    lens, turn = np.array([[focal, 0, 0.5], [0, focal * 4 / 3, 0.5], [0, 0, 1]]), np.radians(angles_deg)
    return np.asarray(lens @ np.diag([zoom, zoom, 1]) @ cv2.Rodrigues(turn)[0] @ np.linalg.inv(lens))


def blotches(rng: np.random.Generator, cells: int) -> Array:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), SIZE, interpolation=cv2.INTER_CUBIC)


class Made(NamedTuple):
    jpeg: bytes
    truth: Array  # from the first frame, in shares
    weather: str  # "knock" and "jolt" are clear too; a jolt lasts one frame


def made_season(summer: Image, count: int, seed: int) -> Iterator[Made]:
    """Three knocks and a slow sag, each any way, while most of the scene turns into another, by patches."""
    rng, winter = np.random.default_rng(seed), np.ascontiguousarray(summer[:, ::-1])
    ways = rng.standard_normal((4, 3))
    *sizes_deg, sag_deg = ways / np.linalg.norm(ways, axis=1, keepdims=True) * [[0.3], [1.7], [6], [0.5]]
    knocks = dict(zip((count // 4, count // 2, 3 * count // 4), sizes_deg, strict=True))
    hfov_deg, refocused = rng.uniform(45, 90), 1.01 if seed % 3 == 2 else 1
    changes_at, sways = blotches(rng, 8), (blotches(rng, 5) > 0.4)[..., None]
    pixels, angles_deg = np.array([[640, 0, -0.5], [0, 480, -0.5], [0, 0, 1]]), np.zeros(3)
    for number in range(count):
        angles_deg += knocks.get(number, 0) + sag_deg / count * (number > 0)
        weather = rng.choice(["clear", "fog", "night", "jolt"], p=[0.85, 0.05, 0.05, 0.05])
        weather = "knock" if number in knocks else weather if number > 2 else "clear"
        truth = turned(angles_deg, hfov_deg, refocused if number >= count // 2 else 1)
        truth = turned(rng.normal(0, 2, 3) * (weather == "jolt"), hfov_deg) @ truth
        aim = pixels @ truth
        one, other = (
            cv2.warpPerspective(each, aim @ middle_of(each), SIZE, borderMode=cv2.BORDER_REPLICATE)
            for each in (summer, winter)
        )
        fixed = cv2.warpPerspective(changes_at, aim @ np.linalg.inv(pixels), SIZE)
        image = np.where((fixed < 3.5 * number / count - 2.5)[..., None], other, one)
        image = sample(image, GRID + np.dstack([blotches(rng, 12), blotches(rng, 12)]) * 2 * sways)
        light = (1 - 0.45 * (blotches(rng, 10) > 0.6)) * rng.uniform(0.7, 1.1)
        lit = image * cv2.blur(light.astype(np.float32), (5, 5))[..., None]
        lit = {"fog": lit * 0.3 + 130, "night": lit * 0.08}.get(weather, lit)
        yield Made(simplejpeg.encode_jpeg(noisy(lit, rng)), truth, str(weather))


def add_frame(store: Store, station: str, jpeg: bytes, hour: int) -> str:
    photo, taken = store.photos.put(jpeg), datetime(2026, 3, 1, tzinfo=UTC) + timedelta(hours=hour)
    shot = {"photo": photo, "source": station, "station": station, "taken": taken.isoformat()}
    return store.facts.commit([Draft(FRAME, photo, shot)])[0].id


def season(name: str, made: list[Made]) -> list[float]:
    """Prints how it went, and gives the error of each clear frame's view."""
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "store") as store:
        analyst, ids, costs_s = analyst_of(store, "paper"), [], []
        for number, each in enumerate(made):
            ids.append(add_frame(store, name, each.jpeg, number))
            start_s = time.process_time()
            found = track(analyst, name)
            costs_s.append(time.process_time() - start_s)
        knocks = {number for number, each in enumerate(made) if each.weather == "knock"}
        clear = {number for number, each in enumerate(made) if each.weather not in ("fog", "night")}
        kept = {number for number, each in enumerate(ids) if not found.flags_of(each)}
        aims = {number: found.views[found.view_of(ids[number])] for number in kept & clear}
        errors_px = [
            apart_px(view.from_reference, made[number].truth)
            if view.scene == found.views[0].scene
            else np.inf
            for number, view in aims.items()
        ]
        moves = {ids.index(view.first.id) for view in found.moves if not view.is_drift}
        print(
            f"{name}: knocks dated {len(moves & knocks)}/3, false {len(moves - knocks)};",
            f"error median {np.median(errors_px):.2f}, worst {max(errors_px):.2f} px;",
            f"clear kept {len(aims)}/{len(clear)};",
            f"bad unflagged {len(kept - clear)}/{len(ids) - len(clear)};",
            f"{len(found.views)} views; {len(needed_photos(found))} photos needed;",
            f"a call {np.median(costs_s) * 1000:.1f} ms",
        )
    return errors_px


def snowed(image: Image) -> Array:
    """Bluish white, but for its darkest tenth."""
    grey = image.mean(axis=2, keepdims=True)
    return np.where(grey < np.percentile(grey, 10), image, (grey * 0.35 + 160) * [0.95, 0.97, 1])


def lost_views(images: list[Image]) -> None:
    """After a month, a view gives way for a day to another photo: as it is, or under snow."""
    rng, small = np.random.default_rng(0), [cv2.resize(image, (320, 240)) for image in images]
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "store") as store:
        analyst = analyst_of(store, "paper")
        for name, change in {"turned elsewhere": FAULTS["none"], "snowed in": snowed}.items():
            outcomes = Counter[str]()
            for number, image in enumerate(small):
                station, pictures = (
                    f"{name} {number}",
                    [image] * 3 + [change(small[number - len(small) // 2])] * 3,
                )
                jpegs = (simplejpeg.encode_jpeg(noisy(each, rng)) for each in pictures)
                hours = 0, 360, 720, 732, 744, 756
                ids = [add_frame(store, station, jpeg, hour) for hour, jpeg in zip(hours, jpegs, strict=True)]
                found = track(analyst, station)
                outcomes["a new view" if found.moves else str(found.flags_of(ids[-1]))] += 1
            print(f"{name}:", outcomes)


def middle_of(source: Image) -> Array:
    """From a source's pixels to shares of the view: its middle 70%."""
    height, width = source.shape[:2]
    return np.array([[1 / (0.7 * width), 0, -0.15 / 0.7], [0, 1 / (0.7 * height), -0.15 / 0.7], [0, 0, 1]])


def sources(data: Path, held_out: bool) -> Iterator[tuple[str, Image]]:
    """The photos that the thresholds were set on, or others."""
    panorama = decode((data / "panorama.jpg").read_bytes(), 1 << 30)[0]
    for heading_deg in (60, 180, 300) if held_out else (0, 120, 240):
        yield f"panorama at {heading_deg}", cut(panorama, heading_deg)
    street = sorted(data.glob("street/*.jpg"))
    others = [*street[1::2], *data.glob("places/sites/*-00.jpg")]
    for path in sorted(others) if held_out else street[::2]:
        yield f"{path.parent.name} {path.stem}", decode(path.read_bytes(), 960 * 720)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--frames", type=int, default=80)
    parser.add_argument("--held-out", action="store_true", help="photos and seeds that nothing was tuned on")
    options, errors_px = parser.parse_args(), []
    cv2.setNumThreads(1)
    flags(images := real_photos(options.data))
    lost_views(images[4 * options.held_out :: 12])
    for seed, (name, source) in enumerate(sources(options.data, options.held_out), 100 * options.held_out):
        errors_px += season(name, list(made_season(source, options.frames, seed)))
    median, most, worst = np.percentile(errors_px, [50, 99, 100])
    over = f"{sum(each > 1 for each in errors_px)} of {len(errors_px)} over 1 px"
    print(f"all: median {median:.2f}, 99% within {most:.2f}, worst {worst:.2f} px; {over}")


if __name__ == "__main__":
    main()
