"""Sweeps of users' photos and of stored frames, and the places marked with them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from firmware.analysis.placing import DEPTH_PIXELS, Views
from firmware.feedback import Feedback
from firmware.frames.finding import find_shot
from firmware.frames.shots import measured_with, pose_from, poses_of_pair
from firmware.teaching.naming import checked
from firmware.teaching.teacher import Teacher
from store.errors import BadFileError, LookbackError
from store.fact import Fact
from store.formats.folders import find_photos
from store.formats.photo import Photo, decode, read_photo
from store.names import fold
from store.records import PLACE, VIEW, Shot, content_of
from store.register import Register
from store.store import Store
from vision import sweep
from vision.arrays import Image
from vision.geometry import Pose, Size


@dataclass(frozen=True)
class Take:
    """One photo of a sweep."""

    source: str  # a file, or the id of a stored frame
    photo: Photo
    pose: Pose


class Marked(NamedTuple):
    view: Fact
    is_new: bool
    taken_from: str | None  # the name of another place that the photo showed until now


def file_takes(paths: Iterable[Path], feedback: Feedback) -> Iterator[Take]:
    """In the order given, and by name within a folder."""
    for path in paths:
        for found in feedback.needed(find_photos([path]), [path]):
            with feedback.one_file():
                photo = read_photo(found.path)
                yield Take(str(found.path), photo, pose_from(measured_with(photo, found.path)))


def takes(store: Store, targets: Iterable[str], feedback: Feedback) -> Iterator[Take]:
    """Of files, folders and stored frames. Nothing is stored."""
    first: Shot | None = None
    for target in targets:
        if Path(target).exists():
            yield from file_takes([Path(target)], feedback)
            continue
        shot = find_shot(store, target, keep=False)[1]
        with feedback.one_file():
            photo = read_photo(store.photos.path(shot["photo"]))
            first = first or shot
            yield Take(target, photo, poses_of_pair(store, first, shot)[1])


def best_of(every: Iterable[Take], feedback: Feedback) -> sweep.Choice[Take]:
    def frames() -> Iterator[tuple[Image, Pose, Take]]:
        size: Size | None = None
        for take in every:
            with feedback.one_file():
                size = size or take.photo.size
                if take.photo.size != size:
                    cause = "is {}x{}, but the sweep began at {}x{}".format(*take.photo.size, *size)
                    raise BadFileError(take.source, cause)
                yield decode(take.photo.jpeg, DEPTH_PIXELS, take.source)[0], take.pose, take

    choice = sweep.choose(frames())
    if not choice.frames:
        raise LookbackError("none of the sweep's photos can be read")
    return choice


def mark(store: Store, place: str, name: str, shots: Sequence[Shot], visit: Fact | None = None) -> Marked:
    """Teach a view from one stored photo or a pair. The same act files the frame `visit` there."""
    place, name = checked(place, PLACE), checked(name, VIEW)
    key, names = content_of(shots[0]), Register(store.facts, PLACE)
    view = store.facts.get(VIEW, key)
    was = names.name(view.value["place"]) if view else None
    same_place = was is not None and was == names.name(names.find(place) or "")
    if view and same_place and _is_marked(view, name, shots):
        return Marked(view, False, None)
    teacher = Teacher(store)
    teacher.view(place, name, shots, insist=True)
    view = store.facts.get(VIEW, key)
    assert view
    if visit:
        teacher.visit(visit, names.current(view.value["place"]), name)
    return Marked(view, True, None if same_place else was)


def faults_of(store: Store, views: Views, view: Fact) -> Iterator[str]:
    """What to tell the person who has just marked a view."""
    if reason := views.no_depth(view):
        yield no_depth_warning(reason)
    if other := views.look_alike(view):
        yield f"it {look_alike_warning(Register(store.facts, PLACE).name(other))}"


def look_alike_warning(place: str | None) -> str:
    return f'looks like "{place}". If they are one place, merge them'


def no_depth_warning(reason: str) -> str:
    return f"no depth ({reason}), so the view is matched in 2D"


def _is_marked(view: Fact, name: str, shots: Sequence[Shot]) -> bool:
    same = fold(view.value["name"]) == fold(name) and view.value["shots"] == list(shots)
    return same and not view.value.get("from_visit")
