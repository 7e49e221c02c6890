"""How well a fixed camera's moves are found and bad frames flagged, on real photos in made weather.

OMP_NUM_THREADS=1 python bench/shifts.py DATA [FRAMES]
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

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
from vision.fixed_view import apart_px
from vision.flow import pixel_grid, sample
from vision.geometry import Pose
from vision.quality import flags_of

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


def flags(data: Path) -> None:
    patterns = "scenes/test/*.jpg", "places/gardens/day*.jpg", "street/*.jpg", "walk/recording/**/*.jpg"
    images = [
        decode(path.read_bytes(), 320 * 240)[0] for each in patterns for path in sorted(data.glob(each))
    ]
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


def turned(angles_deg: Array) -> Array:
    """The homography, in shares, of a camera with a 60-degree lens that turns."""
    lens = np.array([[0.866, 0, 0.5], [0, 0.866 * 4 / 3, 0.5], [0, 0, 1]])
    return np.asarray(lens @ cv2.Rodrigues(np.radians(angles_deg))[0] @ np.linalg.inv(lens))


def blotches(rng: np.random.Generator, cells: int) -> Array:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), SIZE, interpolation=cv2.INTER_CUBIC)


def season(name: str, summer: Image, winter: Image, count: int, seed: int) -> None:
    """Three knocks and a slow sag, while most of the scene turns, patch by patch, into another."""
    rng, angles_deg = np.random.default_rng(seed), np.zeros(3)
    knocks = {count // 4: [0, 0.25, 0], count // 2: [-1, 1, 1], 3 * count // 4: [2, -5, -3]}
    changes_at, sways = blotches(rng, 8), (blotches(rng, 5) > 0.4)[..., None]
    truths, weathers, start = [], [], datetime(2026, 3, 1, tzinfo=UTC)
    pixels = np.array([[640, 0, -0.5], [0, 480, -0.5], [0, 0, 1]])
    with tempfile.TemporaryDirectory() as folder, Store(Path(folder) / "store") as store:
        analyst, ids, costs_s = analyst_of(store, "paper"), [], []
        for number in range(count):
            angles_deg += np.add(knocks.get(number, 0), [0.4 / count, 0, 0])
            truths.append(turned(angles_deg))
            weather = rng.choice(["clear", "fog", "night", "stray"], p=[0.85, 0.05, 0.05, 0.05])
            weathers.append(weather if number > 2 and number not in knocks else "clear")
            aim = (
                pixels @ (turned(rng.normal(0, 2, 3)) if weathers[-1] == "stray" else np.eye(3)) @ truths[-1]
            )
            one, other = (
                cv2.warpPerspective(each, aim @ middle_of(each), SIZE, borderMode=cv2.BORDER_REPLICATE)
                for each in (summer, winter)
            )
            fixed = cv2.warpPerspective(changes_at, aim @ np.linalg.inv(pixels), SIZE)
            image = np.where((fixed < 3.5 * number / count - 2.5)[..., None], other, one)
            wind = np.dstack([blotches(rng, 12), blotches(rng, 12)]) * 2 * sways
            image = sample(image, GRID + wind)
            light = (1 - 0.45 * (blotches(rng, 10) > 0.6)) * rng.uniform(0.7, 1.1)
            lit = image * cv2.blur(light.astype(np.float32), (5, 5))[..., None]
            lit = {"fog": lit * 0.3 + 130, "night": lit * 0.08}.get(weathers[-1], lit)
            photo = store.photos.put(simplejpeg.encode_jpeg(noisy(lit, rng)))
            taken = (start + timedelta(hours=number)).isoformat()
            shot = {"photo": photo, "source": name, "station": name, "taken": taken}
            ids.append(store.facts.commit([Draft(FRAME, photo, shot)])[0].id)
            start_s = time.process_time()
            found = track(analyst, name)
            costs_s.append(time.process_time() - start_s)
        clear = [number for number in range(count) if weathers[number] == "clear"]
        kept = [number for number in clear if not found.flags_of(ids[number])]
        aims = {number: found.views[found.view_of(ids[number])].from_reference for number in kept}
        errors_px = [np.inf if aim is None else apart_px(aim, truths[number]) for number, aim in aims.items()]
        moves = {ids.index(view.first.id) for view in found.views[1:] if not view.is_drift}
        missed = [each for n, each in enumerate(weathers) if each != "clear" and not found.flags_of(ids[n])]
        print(
            f"{name}: knocks dated {len(moves & set(knocks))}/3, false {len(moves - set(knocks))};",
            f"error median {np.median(errors_px):.2f}, worst {max(errors_px):.2f} px;",
            f"clear kept {len(kept)}/{len(clear)}; bad unflagged {len(missed)}/{count - len(clear)};",
            f"{len(needed_photos(found))} photos needed; a call {np.median(costs_s) * 1000:.1f} ms",
        )


def middle_of(source: Image) -> Array:
    """From a source's pixels to shares of the view: its middle 70%."""
    height, width = source.shape[:2]
    return np.array([[1 / (0.7 * width), 0, -0.15 / 0.7], [0, 1 / (0.7 * height), -0.15 / 0.7], [0, 0, 1]])


def main(data: Path, count: int) -> None:
    cv2.setNumThreads(1)
    flags(data)
    panorama = decode((data / "panorama.jpg").read_bytes(), 1 << 30)[0]
    sources = {f"panorama at {each}": cut(panorama, each) for each in (0, 120)}
    for path in sorted(data.glob("street/*.jpg"))[::4]:
        sources[f"street {path.stem}"] = decode(path.read_bytes(), 960 * 720)[0]
    for seed, (name, source) in enumerate(sources.items()):
        season(name, source, np.ascontiguousarray(source[:, ::-1]), count, seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 100)
