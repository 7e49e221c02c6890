"""Turning each of users' files into facts, with a receipt for each."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path

from firmware.cores import ahead
from firmware.feedback import Feedback
from firmware.frames.shots import keep_photo, measured_with
from firmware.teaching.guesses import was_guessed
from firmware.teaching.listing import Lister
from firmware.teaching.stored_photos import StoredPhotos
from firmware.teaching.teacher import Teacher, named_annotation
from store.errors import BadFileError, DamageError
from store.fact import Draft
from store.formats.annotation import Annotation, overlaid
from store.formats.companions import FoundLesson, real_path
from store.formats.folders import FoundPhoto, FoundView, read_annotation, sort_out
from store.formats.labelme import embedded_photo
from store.formats.lists import FoundList, read_list, take_lists
from store.formats.photo import Photo, read_photo
from store.formats.table import Skipped
from store.formats.voc import FoundVoc, read_voc, take_voc
from store.formats.walk import walk
from store.records import CLASS, FRAME, LESSON, PLACE, Shot, content_of, has_pose
from store.register import Register
from store.store import Store

KNOWN = "already known"

Item = FoundList | FoundLesson | FoundView | FoundPhoto | FoundVoc | BadFileError


@dataclass
class Imported:
    counts: Counter[str] = field(
        default_factory=Counter
    )  # "frame", "lesson", "view", "class", "place", "unchanged"
    found: int = 0
    views: dict[str, Path] = field(default_factory=dict)  # the file of each new view, by its key
    # What became of each file that was read: "frame", "lesson", "view", KNOWN... or why it was refused.
    # A zip has one, and so has each file in it, as ZIP/NAME.
    receipts: dict[Path, str] = field(default_factory=dict)
    refused: set[Path] = field(default_factory=set)  # those whose receipt is a cause


def read_view(found: FoundView) -> list[tuple[Photo, Path]]:
    photos = [(read_photo(path), path) for path in (found.first, found.second) if path]
    (width, height), (second_width, second_height) = photos[0][0].size, photos[-1][0].size
    if (width, height) != (second_width, second_height):
        cause = f"is {second_width}x{second_height}, but {found.first.name} of its pair is {width}x{height}"
        raise BadFileError(photos[-1][1], cause)
    return photos


def _files_of(found: Item) -> list[Path]:
    files: list[Path | None]
    if isinstance(found, FoundVoc):
        files = [found.photo, found.mask]
    elif isinstance(found, FoundLesson):
        files = [found.photo, *found.annotations]
    elif isinstance(found, FoundView):
        files = [found.first, found.second]
    else:
        files = [Path(found.path)]
    return [path for path in files if path]


def _read_ahead(found: Item) -> Photo | None:
    """Checking a photo is most of an import's work, and touches no store, so any core can do it."""
    path = (
        found.path
        if isinstance(found, FoundPhoto)
        else found.photo
        if isinstance(found, FoundLesson)
        else None
    )
    return read_photo(path) if path else None


class Importer:
    def __init__(self, store: Store, feedback: Feedback, confirmed: bool) -> None:
        self._store, self._feedback = store, feedback
        self._teacher, self._confirmed = Teacher(store), confirmed
        self._stored = StoredPhotos(store)
        self._lister = Lister(store.facts)
        self._seen: dict[tuple[str, str], tuple[Path, object]] = {}
        self._unpacked: tuple[Path, Path] | None = None
        self.imported = Imported()
        self.outcome = KNOWN  # of the item in hand

    def take(self, paths: Iterable[Path], archive: Path | None = None) -> list[Path]:
        """Import all but the zips, which are returned. `archive` is the zip that the one path came out of."""
        paths = list(paths)
        folders, masks, archives = take_voc(walk(paths), archive)
        folders, lists = take_lists(folders)
        taken = {real_path(mask.photo) for mask in masks if mask.photo}
        rest = [
            each
            for each in sort_out(folders)
            if not (isinstance(each, FoundPhoto) and real_path(each.path) in taken)
        ]
        self.imported.found += len(lists) + len(rest) + len(masks)
        self._unpacked = (paths[0], archive) if archive else None
        everything: list[Item] = [*lists, *rest, *masks]
        reads = ahead(_read_ahead, everything, self._feedback.cores)
        for found, read in zip(self._feedback.progress(everything, "Importing"), reads, strict=True):
            with self.one_item(_files_of(found)):
                photo = read()
                if isinstance(found, BadFileError):
                    raise found
                if isinstance(found, FoundList):
                    self.names(found)
                elif isinstance(found, FoundVoc):
                    self.voc(found)
                elif isinstance(found, FoundLesson):
                    self.lesson(found, photo)
                elif isinstance(found, FoundView):
                    self.view(found)
                elif photo:
                    self._frame(photo, found.path)
        return archives

    def _shown(self, path: Path) -> Path:
        if self._unpacked and path.is_relative_to(self._unpacked[0]):
            return self._unpacked[1] / path.relative_to(self._unpacked[0])
        return path

    @contextmanager
    def one_item(self, files: list[Path]) -> Iterator[None]:
        """Give receipts for files that stand or fall together. A member is named by its zip."""
        self.outcome, receipts = KNOWN, self.imported.receipts
        try:
            yield
        except BadFileError as error:
            faulty = self._shown(Path(error.path))
            self._refuse(files, BadFileError(faulty, error.cause), f"{faulty.name}: {error.cause}")
            receipts[faulty] = error.cause
            self.imported.refused.add(faulty)
        except DamageError as error:
            self._refuse(files, error, str(error))
        else:
            for path in map(self._shown, files):
                if path not in self.imported.refused and receipts.get(path, KNOWN) == KNOWN:
                    receipts[path] = self.outcome

    def _refuse(self, files: list[Path], error: Exception, cause: str) -> None:
        self._feedback.fail(error)
        for path in map(self._shown, files):
            self.imported.receipts[path] = cause
            self.imported.refused.add(path)

    def names(self, found: FoundList) -> None:
        bad_rows: list[BadFileError] = []
        skipped = Skipped(self._shown(found.path), bad_rows.append)
        entries = read_list(found, skipped)
        changed = self._lister.take(found.kind, entries, skipped)
        skipped.finish()
        self.imported.counts[found.kind if changed else "unchanged"] += changed or 1
        outcome = ["class list" if found.kind == CLASS else "table of places"] if changed else [KNOWN]
        if found.kind == PLACE and entries and "position" not in entries[0].columns:
            self._feedback.warn(
                f"{self._shown(found.path)}: has no columns lat and lon, so gives no position"
            )
        for error in bad_rows:
            self._feedback.fail(error)
        self.outcome = "; ".join(
            [*(outcome if entries else ["no row to take"]), *(it.cause for it in bad_rows)]
        )

    def lesson(self, found: FoundLesson, photo: Photo | None) -> None:
        path = found.photo or found.annotations[0]
        photo = photo or embedded_photo(path)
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
        known = known or self._stored.exported_as(photo.digest) or self._stored.taken(photo.digest)
        if known and "pose" in known and (pose := measured_with(photo, path)).get("pitch_deg") is not None:
            known = known | {"pose": pose}
        key = content_of(known) if known else photo.digest
        if not annotation.classes:
            effect = "its lesson is withdrawn" if self._teacher.withdraw_lesson(key) else "it teaches nothing"
            self.outcome = f"nothing is annotated, so {effect}"
            self._feedback.warn(f"{file}: {self.outcome}")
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
        if photo.copy_of and facts.index.key_from(FRAME, photo.copy_of):
            self._count("frame", False)
            return
        standing = facts.get(FRAME, photo.digest)
        if standing is None and (
            facts.index.history(FRAME, photo.digest) or self._stored.taken(photo.digest)
        ):
            self._count("frame", False)  # deleted, and it stays so; or a copy of what a device took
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
        self.outcome = what if changed else KNOWN
        return changed
