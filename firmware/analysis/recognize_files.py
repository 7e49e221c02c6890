"""Naming the places in users' photos. Nothing is stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from firmware.analysis.analyst import Analyst, Sighting
from firmware.analysis.placing import measure_depth
from firmware.drawing import pictures
from firmware.frames.shots import image_of, measured_with, pose_from
from firmware.places import sweeping
from firmware.teaching.finding import read_view
from store.errors import LookbackError
from store.formats.folders import FoundView, find_views
from store.formats.photo import Photo, decode
from store.records import PLACE
from store.register import Register
from vision.arrays import Bundle
from vision.depth import Depth
from vision.geometry import Pose
from vision.places import Candidate
from vision.places.decision import LEAST_DETAIL
from vision.places.sequence import supported

DRAWN_PIXELS = 640 * 480

Line = dict[str, Any]


def recognize_files(
    analyst: Analyst, paths: Sequence[Path], sequence: bool, draw: Path | None
) -> Iterator[Line]:
    """A line for each photo or TBL pair, as `recognize --json` prints it."""
    feedback = analyst.engine.feedback
    names, held = _names(analyst), []
    for found in feedback.progress(feedback.needed(find_views(paths), paths), "Recognising"):
        with feedback.one_file():
            line, leaning = _recognize(analyst, found, names, draw)
            if sequence:
                held.append((line, leaning))
            else:
                yield line
    lines = [line for line, _ in held]
    for line, place in zip(
        lines, supported([each["place"] for each in lines], [each for _, each in held]), strict=True
    ):
        yield line | {"place": place, "reason": "" if place else line["reason"]}


def recognize_sweep(analyst: Analyst, paths: Sequence[Path], draw: Path | None) -> Line:
    """One line for all the photos of a sweep, from its best pair."""
    names, feedback = _names(analyst), analyst.engine.feedback
    choice = sweeping.best_of(sweeping.file_takes(paths, feedback), feedback)
    first, path = choice.frames[0], Path(choice.frames[0].source)
    if choice.depth.reason:
        feedback.warn(f"{path}: the sweep gives no depth ({choice.depth.reason})")
    line, _ = _answer(analyst, path, first.photo, first.pose, choice.depth, names, draw and draw / path.name)
    return line | {"pair": None if choice.depth.reason else [take.source for take in choice.frames]}


def _names(analyst: Analyst) -> Register:
    store = analyst.engine.store
    if analyst.views.known() is None:
        raise LookbackError(f"{store.folder}: has no places yet. Import photos in places/PLACE/ first")
    return Register(store.facts, PLACE)


def _recognize(
    analyst: Analyst, found: FoundView, names: Register, draw: Path | None
) -> tuple[Line, str | None]:
    photos = read_view(found)
    first, poses = photos[0][0], [pose_from(measured_with(photo, path)) for photo, path in photos]
    depth = measure_depth([photo.jpeg for photo, _ in photos], poses)
    if depth and depth.reason:
        analyst.engine.feedback.warn(f"{found.first}: the pair gives no depth ({depth.reason})")
    return _answer(analyst, found.first, first, poses[0], depth, names, draw and draw / found.relative)


def _answer(
    analyst: Analyst,
    path: Path,
    first: Photo,
    pose: Pose,
    depth: Depth | None,
    names: Register,
    draw: Path | None,
) -> tuple[Line, str | None]:
    """The line and the place leaned to. `draw` is the picture's path, less its ending."""
    image = decode(first.jpeg, analyst.engine.method.pixels)[0]
    seen = Sighting(analyst, image, pose, first.digest, first.position, first.accuracy_m)
    query = seen.query(depth)
    answer = seen.recognize(query)
    line: Line = {
        "photo": str(path),
        "place": names.name(answer.place or ""),
        "near": names.name(answer.near or ""),
        "reason": answer.reason,
        "candidates": [
            {"place": names.name(it.place), "score": round(it.score, 4)} for it in answer.candidates
        ],
    }
    if draw and answer.candidates:
        best = line["candidates"][0]
        verdict = (
            f'"{line["place"]}"'
            if line["place"]
            else f'No place: {answer.reason}. Nearest is "{best["place"]}"'
        )
        picture = why(
            analyst,
            decode(first.jpeg, DRAWN_PIXELS)[0],
            query,
            answer.candidates[0],
            f"{verdict}, score {best['score']:.2f}",
        )
        with analyst.engine.feedback.one_file():
            pictures.write(draw.with_name(f"{draw.name}.why.jpg"), pictures.jpeg(picture))
    return line, names.name(answer.leaning or "")


def why(analyst: Analyst, image: Any, query: Bundle, candidate: Candidate, title: str) -> Image.Image:
    """The stored view beside the photo, with their matches coloured by depth."""
    store, known = analyst.engine.store, analyst.views.known()
    assert known
    view = store.facts.index.fact(known.views[candidate.view])
    stored, (here, there) = analyst.views.described(view), candidate.matches.T
    if "detail" in query:  # matches on sky, on moving things or on nothing do not count
        counts = np.minimum(query["detail"][here], stored["detail"][there]) >= LEAST_DETAIL
        here, there = here[counts], there[counts]
    sides = [
        (
            image_of(store, view.value["shots"][0], DRAWN_PIXELS),
            stored["points"][there],
            stored["depth"][there],
        ),
        (image, query["points"][here], query["depth"][here]),
    ]
    key = (
        "red is near, blue is far, white has no depth"
        if any(np.isfinite(depth).any() for *_, depth in sides)
        else "no depth"
    )
    return pictures.captioned(
        pictures.matches(sides), f"{title}. {len(here)} matches with the stored view (left); {key}"
    )
