"""Turning each of users' files into facts, with a receipt for each."""

from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path

from firmware.cores import ahead
from firmware.feedback import Feedback
from firmware.frames.batch import Batch
from firmware.frames.shots import keep_photo, measured_with, shot_of
from firmware.teaching.finding import Item, files_of, find_items, read_ahead, read_view
from firmware.teaching.guesses import was_guessed
from firmware.teaching.listing import Lister
from firmware.teaching.receipts import KNOWN, Imported
from firmware.teaching.stored_photos import StoredPhotos
from firmware.teaching.teacher import Teacher, named_annotation
from store.errors import BadFileError
from store.formats.annotation import Annotation, overlaid
from store.formats.companions import FoundLesson
from store.formats.folders import FoundPhoto, FoundView, read_annotation
from store.formats.labelme import embedded_photo
from store.formats.lists import FoundList, read_list
from store.formats.photo import Photo, read_photo
from store.formats.table import Skipped
from store.formats.voc import FoundVoc, read_voc
from store.formats.walk import Folder, walk
from store.records import CLASS, FRAME, LESSON, PLACE, Shot, content_of, has_pose
from store.register import Register
from store.store import Store


class Importer:
    """One import. Every photo that teaches nothing goes through `_frame`, which a subclass may extend."""

    def __init__(self, store: Store, feedback: Feedback, confirmed: bool) -> None:
        self._store, self._feedback = store, feedback
        self._teacher, self._confirmed = Teacher(store), confirmed
        self._stored = StoredPhotos(store)
        self._lister = Lister(store.facts)
        self._seen: dict[tuple[str, str], tuple[Path, object]] = {}
        self._batch = Batch(store, feedback.cores)
        self._walked: list[Folder | BadFileError] = []  # of the paths in hand
        self.imported = Imported(feedback)
        self.on_lesson: Callable[[str], None] = lambda _: None  # is told each new lesson's key

    def take(self, paths: Iterable[Path], archive: Path | None = None) -> list[Path]:
        """Import all but the zips, which are returned. `archive` is the zip that the one path came out of."""
        paths = list(paths)
        self.imported.unpacked = (paths[0], archive) if archive else None
        self._walked = list(walk(paths))
        items, archives = self._find(archive)
        self.imported.found += len(items)
        reads = ahead(read_ahead, items, self._feedback.cores)
        for found, read in zip(self._feedback.progress(items, "Importing"), reads, strict=True):
            if not isinstance(found, FoundPhoto):
                self._batch.store()  # it may refer to those frames
            with self.imported.one_item(files_of(found)):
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
        self._batch.store()
        return archives

    def finish(self) -> None:
        """After the last `take`."""

    @property
    def _folders(self) -> list[Folder]:
        return [each for each in self._walked if isinstance(each, Folder)]

    def _find(self, archive: Path | None) -> tuple[list[Item], list[Path]]:
        return find_items(self._walked, archive)

    def names(self, found: FoundList) -> None:
        bad_rows: list[BadFileError] = []
        skipped = Skipped(self.imported.shown(found.path), bad_rows.append)
        entries = read_list(found, skipped)
        changed = self._lister.take(found.kind, entries, skipped)
        skipped.finish()
        self.imported.counts[found.kind if changed else "unchanged"] += changed or 1
        outcome = ["class list" if found.kind == CLASS else "table of places"] if changed else [KNOWN]
        if found.kind == PLACE and entries and "position" not in entries[0].columns:
            self._feedback.warn(
                f"{self.imported.shown(found.path)}: has no columns lat and lon, so gives no position"
            )
        for error in bad_rows:
            self._feedback.fail(error)
        self.imported.outcome = "; ".join(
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
            self.imported.count("lesson", False)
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
        annotation, file = reduce(overlaid, drawn), self.imported.shown(file)
        if self._is_repeat("lesson", photo, file, annotation.digest):
            return
        known = known or self._stored.exported_as(photo.digest) or self._stored.taken(photo.digest)
        if known and "pose" in known and (pose := measured_with(photo, path)).get("pitch_deg") is not None:
            known = known | {"pose": pose}
        key = content_of(known) if known else photo.digest
        if not annotation.classes:
            effect = "its lesson is withdrawn" if self._teacher.withdraw_lesson(key) else "it teaches nothing"
            self.imported.outcome = f"nothing is annotated, so {effect}"
            self._feedback.warn(f"{file}: {self.imported.outcome}")
            return
        shot = known or keep_photo(self._store, photo, path)
        is_new = not self._stands(shot, annotation) and self._teacher.lesson(
            shot, annotation, self._confirmed
        )
        if self.imported.count("lesson", is_new):
            self.on_lesson(key)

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
        if self.imported.count("view", self._teacher.view(found.place, found.view, shots)):
            self.imported.views[photos[0][0].digest] = found.first

    def _frame(self, photo: Photo, path: Path) -> None:
        if self._confirmed:
            raise BadFileError(path, "has no guess beside it to confirm")
        if self._is_repeat("frame", photo, path, None):
            return
        facts = self._store.facts
        if photo.copy_of and self._batch.knows(photo.copy_of):
            self.imported.count("frame", False)
            return
        standing = self._batch.standing(photo.digest)
        if standing is None and (
            facts.index.history(FRAME, photo.digest) or self._stored.taken(photo.digest)
        ):
            self.imported.count("frame", False)  # deleted, and it stays so; or a copy of what a device took
            return
        shot = shot_of(photo, path)
        changed = standing is None or (has_pose(shot) and shot["pose"] != standing.value.get("pose"))
        if standing and changed and "station" in standing.value:
            shot = standing.value | {"pose": shot["pose"]}
        self._batch.add(photo.digest, photo, shot if changed else None)
        self.imported.count("frame", changed)

    def _is_repeat(self, role: str, photo: Photo, path: Path, meaning: object) -> bool:
        """Copies of a photo in one import must agree, or each would replace the other for ever."""
        first, first_meaning = self._seen.setdefault((role, photo.digest), (path, meaning))
        if first_meaning != meaning:
            raise BadFileError(path, f"is for the same photo as {first}, but gives it another {role}")
        if first != path:
            self.imported.counts["unchanged"] += 1
        return first != path
