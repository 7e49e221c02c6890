"""Taking in users' photos, lessons and places."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from firmware.analysis import Analyst
from firmware.feedback import Feedback
from firmware.model import NoModelError
from firmware.shots import keep_photo
from firmware.teaching import Teacher
from store.errors import BadFileError
from store.fact import Draft
from store.formats.annotation import overlaid
from store.formats.folders import FoundLesson, FoundPhoto, FoundView, read_annotation, scan
from store.formats.labelme import embedded_photo
from store.formats.photo import Photo, read_photo
from store.records import FRAME, VIEW, has_pose
from store.store import Store


@dataclass
class Imported:
    counts: Counter[str] = field(default_factory=Counter)  # "frame", "lesson", "view" and "unchanged"
    found: int = 0
    views: dict[str, Path] = field(default_factory=dict)  # the file of each new view, by its key


def import_paths(store: Store, paths: Iterable[Path], feedback: Feedback) -> Imported:
    """Commit what the paths hold as facts. Nothing is computed from them here."""
    importer = _Importer(store, feedback)
    scanned = scan(paths)
    importer.imported.found = len(scanned)
    for found in feedback.progress(feedback.usable(scanned), "Importing"):
        with feedback.one_file():
            if isinstance(found, FoundLesson):
                importer.lesson(found)
            elif isinstance(found, FoundView):
                importer.view(found)
            else:
                importer.photo(found)
    return importer.imported


def read_view(found: FoundView) -> list[tuple[Photo, Path]]:
    photos = [(read_photo(path), path) for path in (found.first, found.second) if path]
    (width, height), (second_width, second_height) = photos[0][0].size, photos[-1][0].size
    if (width, height) != (second_width, second_height):
        cause = f"is {second_width}x{second_height}, but {found.first.name} of its pair is {width}x{height}"
        raise BadFileError(photos[-1][1], cause)
    return photos


class _Importer:
    def __init__(self, store: Store, feedback: Feedback) -> None:
        self._store, self._feedback = store, feedback
        self._teacher = Teacher(store)
        self._seen: dict[tuple[str, str], tuple[Path, object]] = {}
        self.imported = Imported()

    def photo(self, found: FoundPhoto) -> None:
        self._frame(read_photo(found.path), found.path)

    def lesson(self, found: FoundLesson) -> None:
        path = found.photo or found.annotations[0]
        photo = read_photo(path) if found.photo else embedded_photo(path)
        drawn = [each for file in found.annotations if (each := read_annotation(file, photo.size))]
        if not drawn:  # only Lookback's own guess, which nobody has changed
            self._frame(photo, path)
            return
        annotation = reduce(overlaid, drawn)
        if self._is_repeat("lesson", photo, found.annotations[0], annotation.digest):
            return
        if not annotation.classes:
            effect = (
                "its lesson is withdrawn"
                if self._teacher.withdraw_lesson(photo.digest)
                else "it teaches nothing"
            )
            self._feedback.warn(f"{found.annotations[0]}: nothing is annotated, so {effect}")
            return
        self._count("lesson", self._teacher.lesson(keep_photo(self._store, photo, path), annotation))

    def view(self, found: FoundView) -> None:
        photos = read_view(found)
        if self._is_repeat("place", photos[0][0], found.first, found.place):
            return
        shots = [keep_photo(self._store, photo, path) for photo, path in photos]
        if self._count("view", self._teacher.view(found.place, found.view, shots)):
            self.imported.views[photos[0][0].digest] = found.first

    def _frame(self, photo: Photo, path: Path) -> None:
        if self._is_repeat("frame", photo, path, None):
            return
        facts = self._store.facts
        standing = facts.get(FRAME, photo.digest)
        if standing is None and facts.index.history(FRAME, photo.digest):
            self._count("frame", False)  # deleted, and it stays so
            return
        shot = keep_photo(self._store, photo, path)
        changed = standing is None or (has_pose(shot) and shot["pose"] != standing.value.get("pose"))
        if changed:
            facts.commit([Draft(FRAME, photo.digest, shot)])
        self._count("frame", changed)

    def _is_repeat(self, role: str, photo: Photo, path: Path, meaning: object) -> bool:
        """Copies of a photo in one import must agree, or each would replace the other for ever."""
        first, first_meaning = self._seen.setdefault((role, photo.digest), (path, meaning))
        if first_meaning != meaning:
            raise BadFileError(path, f"is for the same photo as {first}, but gives it another {role}")
        if first != path:
            self.imported.counts["unchanged"] += 1
        return first != path

    def _count(self, what: str, changed: bool) -> bool:
        self.imported.counts[what if changed else "unchanged"] += 1
        return changed


def learn_imported(analyst: Analyst, imported: Imported) -> None:
    """Work on what was taught now, so that its faults are told at once and the next frame need not wait."""
    feedback, facts = analyst.engine.feedback, analyst.engine.store.facts
    try:
        if imported.counts["lesson"]:
            analyst.lessons.learned()
        if imported.views:
            analyst.views.known()
        for key, path in imported.views.items():
            if (view := facts.get(VIEW, key)) and (reason := analyst.views.no_depth(view)):
                feedback.warn(f"{path}: the pair gives no depth ({reason}), so the view is matched in 2D")
    except NoModelError as error:
        feedback.warn(f"all is stored, and will be learned later: {error}")
