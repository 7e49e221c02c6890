"""Naming the places in users' photos. Nothing is stored."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from firmware import pictures
from firmware.analysis import Analyst, Sighting
from firmware.importing import read_view
from firmware.placing import measure_depth
from firmware.shots import image_of, measured_with, pose_from
from store.errors import LookbackError
from store.formats.folders import FoundView, find_views
from store.formats.photo import decode
from store.records import PLACE
from store.register import Register
from vision.arrays import Bundle
from vision.places import Candidate
from vision.places.sequence import supported

DRAWN_PIXELS = 640 * 480

Line = dict[str, Any]


def recognize_files(
    analyst: Analyst, paths: Sequence[Path], sequence: bool, draw: Path | None
) -> Iterator[Line]:
    """A line for each photo or TBL pair, as `recognize --json` prints it."""
    store, feedback = analyst.engine.store, analyst.engine.feedback
    if analyst.views.known() is None:
        raise LookbackError(f"{store.folder}: has no places yet. Import photos in places/PLACE/ first")
    names, held = Register(store.facts, PLACE), []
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


def _recognize(
    analyst: Analyst, found: FoundView, names: Register, draw: Path | None
) -> tuple[Line, str | None]:
    photos = read_view(found)
    first, poses = photos[0][0], [pose_from(measured_with(photo, path)) for photo, path in photos]
    image = decode(first.jpeg, analyst.engine.method.pixels)[0]
    seen = Sighting(analyst, image, poses[0], first.digest, first.position)
    depth = measure_depth([photo.jpeg for photo, _ in photos], poses)
    if depth and depth.reason:
        analyst.engine.feedback.warn(f"{found.first}: the pair gives no depth ({depth.reason})")
    query = seen.query(depth)
    answer = seen.recognize(query)
    line: Line = {
        "photo": str(found.first),
        "place": names.name(answer.place or ""),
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
        path = draw / found.relative.with_name(f"{found.relative.name}.why.jpg")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path, quality=88)
    return line, names.name(answer.leaning or "")


def why(analyst: Analyst, image: Any, query: Bundle, candidate: Candidate, title: str) -> Image.Image:
    """The stored view beside the photo, with their matches coloured by depth."""
    store, known = analyst.engine.store, analyst.views.known()
    assert known
    view = store.facts.index.fact(known.views[candidate.view])
    stored, (here, there) = analyst.views.described(view), candidate.matches.T
    sides = [
        (
            image_of(store, view.value["shots"][0], DRAWN_PIXELS),
            stored["points"][there],
            stored["depth"][there],
        ),
        (image, query["points"][here], query["depth"][here]),
    ]
    key = "red is near, blue is far" if any(np.isfinite(depth).any() for *_, depth in sides) else "no depth"
    return pictures.captioned(
        pictures.matches(sides), f"{title}. {len(here)} matches with the stored view (left); {key}"
    )
