"""Taking in users' photos, lessons and places."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from firmware.analysis import Analyst
from firmware.feedback import Feedback
from firmware.guesses import was_guessed
from firmware.model import NoModelError
from firmware.shots import keep_photo, measured_with
from firmware.stored_photos import StoredPhotos
from firmware.teaching import Teacher, named_annotation
from store.errors import BadFileError
from store.fact import Draft
from store.formats.annotation import Annotation, overlaid
from store.formats.archive import unpacked
from store.formats.companions import FoundLesson, real_path
from store.formats.folders import FoundPhoto, FoundView, read_annotation, sort_out
from store.formats.labelme import embedded_photo
from store.formats.photo import Photo, read_photo
from store.formats.voc import FoundVoc, read_voc, take_voc
from store.formats.walk import walk
from store.records import CLASS, FRAME, LESSON, PLACE, VIEW, Shot, content_of, has_pose
from store.register import Register
from store.store import Store

MOST_LOOK_ALIKES = 50


@dataclass
class Imported:
    counts: Counter[str] = field(default_factory=Counter)  # "frame", "lesson", "view" and "unchanged"
    found: int = 0
    views: dict[str, Path] = field(default_factory=dict)  # the file of each new view, by its key


def import_paths(
    store: Store, paths: Iterable[Path], feedback: Feedback, confirmed: bool = False
) -> Imported:
    """Commit what the paths hold as facts, and guesses too if `confirmed`. Nothing is computed here."""
    importer = _Importer(store, feedback, confirmed)
    for archive in importer.take(paths):
        importer.imported.found += 1
        with feedback.one_file(), unpacked(archive, store.folder) as folder:
            importer.take([folder], archive)
    return importer.imported


def read_view(found: FoundView) -> list[tuple[Photo, Path]]:
    photos = [(read_photo(path), path) for path in (found.first, found.second) if path]
    (width, height), (second_width, second_height) = photos[0][0].size, photos[-1][0].size
    if (width, height) != (second_width, second_height):
        cause = f"is {second_width}x{second_height}, but {found.first.name} of its pair is {width}x{height}"
        raise BadFileError(photos[-1][1], cause)
    return photos


class _Importer:
    def __init__(self, store: Store, feedback: Feedback, confirmed: bool) -> None:
        self._store, self._feedback = store, feedback
        self._teacher, self._confirmed = Teacher(store), confirmed
        self._stored = StoredPhotos(store)
        self._seen: dict[tuple[str, str], tuple[Path, object]] = {}
        self._unpacked: tuple[Path, Path] | None = None
        self.imported = Imported()

    def take(self, paths: Iterable[Path], archive: Path | None = None) -> list[Path]:
        """Import all but the zips, which are returned. `archive` is the zip that the one path came out of."""
        paths = list(paths)
        folders, masks, archives = take_voc(walk(paths), archive)
        taken = {real_path(mask.photo) for mask in masks if mask.photo}
        rest = [
            each
            for each in sort_out(folders)
            if not (isinstance(each, FoundPhoto) and real_path(each.path) in taken)
        ]
        self.imported.found += len(rest) + len(masks)
        self._unpacked = (paths[0], archive) if archive else None
        everything: list[FoundLesson | FoundView | FoundPhoto | FoundVoc | BadFileError] = [*rest, *masks]
        for found in self._feedback.progress(everything, "Importing"):
            with self._feedback.one_file(), self._as_given():
                if isinstance(found, BadFileError):
                    raise found
                if isinstance(found, FoundVoc):
                    self.voc(found)
                elif isinstance(found, FoundLesson):
                    self.lesson(found)
                elif isinstance(found, FoundView):
                    self.view(found)
                else:
                    self.photo(found)
        return archives

    def _shown(self, path: Path) -> Path:
        if self._unpacked and path.is_relative_to(self._unpacked[0]):
            return self._unpacked[1] / path.relative_to(self._unpacked[0])
        return path

    @contextmanager
    def _as_given(self) -> Iterator[None]:
        """Name a faulty member by its zip, not by where it was unpacked."""
        try:
            yield
        except BadFileError as error:
            raise BadFileError(self._shown(Path(error.path)), error.cause) from error

    def photo(self, found: FoundPhoto) -> None:
        self._frame(read_photo(found.path), found.path)

    def lesson(self, found: FoundLesson) -> None:
        path = found.photo or found.annotations[0]
        photo = read_photo(path) if found.photo else embedded_photo(path)
        files = [(file, read_annotation(file, photo.size, self._confirmed)) for file in found.annotations]
        drawn = [
            each
            for file, each in files
            if each and (file.suffix.lower() == ".json" or not self._is_guess(photo.digest, each))
        ]
        self._annotated(photo, path, drawn, found.annotations[0])

    def voc(self, found: FoundVoc) -> None:
        known = None if found.photo else self._stored.named(found)
        path = found.photo or self._store.photos.path(known["photo"] if known else "")
        photo = read_photo(path)
        annotation = read_voc(found, photo.size, self._confirmed)
        if annotation and not annotation.classes:  # CVAT writes a blank mask for each photo not yet drawn on
            annotation = None
        if annotation and not self._is_guess(photo.digest, annotation):
            self._annotated(photo, path, [annotation], found.mask, known)
        elif known:
            self._count("lesson", False)
        else:
            self._frame(photo, path)

    def _is_guess(self, photo: str, annotation: Annotation) -> bool:
        return not self._confirmed and was_guessed(self._store, photo, annotation)

    def _annotated(
        self, photo: Photo, path: Path, drawn: list[Annotation], file: Path, known: Shot | None = None
    ) -> None:
        if not drawn:  # only Lookback's own guess, which nobody has changed
            self._frame(photo, path)
            return
        annotation, file = reduce(overlaid, drawn), self._shown(file)
        if self._is_repeat("lesson", photo, file, annotation.digest):
            return
        known = known or self._stored.exported_as(photo.digest)
        if known and "pose" in known and (pose := measured_with(photo, path)).get("pitch_deg") is not None:
            known = known | {"pose": pose}
        key = content_of(known) if known else photo.digest
        if not annotation.classes:
            effect = "its lesson is withdrawn" if self._teacher.withdraw_lesson(key) else "it teaches nothing"
            self._feedback.warn(f"{file}: nothing is annotated, so {effect}")
            return
        shot = known or keep_photo(self._store, photo, path)
        self._count(
            "lesson",
            not self._stands(shot, annotation) and self._teacher.lesson(shot, annotation, self._confirmed),
        )

    def _stands(self, shot: Shot, annotation: Annotation) -> bool:
        """Whether this is the photo's lesson as it now is, after any dabs and renaming."""
        standing = self._store.facts.get(LESSON, content_of(shot))
        if standing is None or (has_pose(shot) and shot.get("pose") != standing.value["shot"].get("pose")):
            return False
        return (
            named_annotation(standing.value, Register(self._store.facts, CLASS)).digest == annotation.digest
        )

    def view(self, found: FoundView) -> None:
        photos = read_view(found)
        if self._is_repeat("place", photos[0][0], found.first, found.place):
            return
        shots = [keep_photo(self._store, photo, path) for photo, path in photos]
        if self._count("view", self._teacher.view(found.place, found.view, shots)):
            self.imported.views[photos[0][0].digest] = found.first

    def _frame(self, photo: Photo, path: Path) -> None:
        if self._confirmed:
            raise BadFileError(path, "has no guess beside it to confirm")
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
        names, alike = Register(facts, PLACE), 0
        for key, path in imported.views.items():
            with feedback.one_file():
                if (view := facts.get(VIEW, key)) and (reason := analyst.views.no_depth(view)):
                    feedback.warn(f"{path}: the pair gives no depth ({reason}), so the view is matched in 2D")
                if view and alike < MOST_LOOK_ALIKES and (other := analyst.views.look_alike(view)):
                    alike += 1
                    feedback.warn(
                        f'{path}: looks like "{names.name(other)}". If they are one place, merge them'
                    )
        if alike == MOST_LOOK_ALIKES:
            feedback.warn(f"after {alike} look-alikes, the other views were not compared")
    except NoModelError as error:
        feedback.warn(f"all is stored, and will be learned later: {error}")
