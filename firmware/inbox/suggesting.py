"""The photos most worth annotating, each with a guess to correct in labelme.

A guess that has gone out is never rewritten: someone may be at work on a copy, and the two would conflict.
"""

import json
import time
from contextlib import suppress
from copy import copy
from pathlib import Path, PurePath
from typing import NamedTuple

from firmware.analysis.label_files import OVERLAY_PIXELS
from firmware.analysis.labelling import class_names
from firmware.daemon.running import Daemon
from firmware.frames.shots import pose_of
from firmware.inbox.ledger import content_digest
from firmware.inbox.taking import Aside
from firmware.teaching.guesses import write_labelme_guess
from firmware.teaching.lesson_files import angles_of
from firmware.teaching.questioning import Questioner
from store.checksum import digest
from store.disk import write_whole
from store.errors import BadFileError
from store.formats.labelme import read_document
from store.formats.photo import decode
from store.formats.pose import POSE_ENDING
from store.formats.stamps import is_untouched
from store.formats.writing import Picture
from store.records import FRAME, LESSON, Shot, content_of
from vision.labels import Labeller

FOLDER = "to-annotate"
MOST_WAITING = 5
REST_S = 900.0  # from one choice to the next: each puts some 40 photos through the network
KEPT_S = 7 * 86400.0
MOST_REMEMBERED = 200
HOW_TO = """\
Lookback would learn most from these photos.

1. Copy a photo and the files of the same name into the inbox.
2. Open the copy in labelme. Correct or redraw what is wrong.
   Tick "confirmed" on a shape that is right, or on the file if all of it is.
3. Save. receipts.csv in the outbox says what came of it.

Only what you changed, drew or confirmed is learned. Nothing is learned from this folder itself.
"""


class Offer(NamedTuple):
    frame_id: str
    photo: str
    content: str
    lesson: str  # the id of the one that it had then, or ""
    made_s: float


class Suggester:
    def __init__(self, daemon: Daemon, outbox: Path) -> None:
        self._store, self._folder = daemon.store, outbox / FOLDER
        self._analyst = copy(daemon.analyst)  # shares what was learned, but not the exit status
        self._analyst.engine = copy(daemon.analyst.engine)
        self._analyst.engine.feedback = Aside(daemon.analyst.engine.feedback)
        self._key = f"outbox/{digest(ascii(str(outbox)))}"
        self._due_s = 0.0

    def refresh(self) -> None:
        facts, now_s = self._store.facts, time.monotonic()
        if now_s < self._due_s:
            return
        possible = facts.count(LESSON) and facts.count(FRAME)
        if not (possible or self._store.derived.has(self._key)):
            return
        self._due_s = now_s + REST_S
        if self._folder.is_symlink():
            raise BadFileError(self._folder, "is a link, and links are not followed")
        chosen_for, past, rows = json.loads(self._store.derived.get(self._key, "1") or '["", [], []]')
        offers = [offer for offer in map(Offer._make, rows) if not self._retire(offer)]
        waiting = sum(self._is_untouched(offer) for offer in offers)
        state = digest(facts.index.summary().digests.get(LESSON), facts.count(FRAME), waiting)
        try:
            if possible and waiting < MOST_WAITING and state != chosen_for and self._can_ask():
                for frame_id, shot in Questioner(self._analyst).photos(3 * MOST_WAITING):
                    if waiting < MOST_WAITING and shot["photo"] not in past and not self._is_drawn(shot):
                        past.append(shot["photo"])
                        offers.append(self._offer(frame_id, shot))
                        waiting += 1
                chosen_for = digest(facts.index.summary().digests.get(LESSON), facts.count(FRAME), waiting)
        finally:
            kept = json.dumps([chosen_for, past[-MOST_REMEMBERED:], offers])
            self._store.derived.put([(self._key, "1", kept.encode())])

    def _can_ask(self) -> bool:
        learned = self._analyst.lessons.learned()
        return learned is not None and isinstance(learned.labeller, Labeller)  # the paper's gives no doubts

    def _is_drawn(self, shot: Shot) -> bool:
        lesson = self._store.facts.get(LESSON, content_of(shot))
        return bool(lesson and lesson.value["taught_as"])

    def _lesson_id(self, content: str) -> str:
        return lesson.id if (lesson := self._store.facts.get(LESSON, content)) else ""

    def _offer(self, frame_id: str, shot: Shot) -> Offer:
        store, lessons, content = self._store, self._analyst.lessons, content_of(shot)
        offer = Offer(frame_id, shot["photo"], content, self._lesson_id(content), time.time())
        jpeg, learned = store.photos.get(shot["photo"]), lessons.learned()
        image, size = decode(jpeg, OVERLAY_PIXELS)
        method = self._analyst.engine.method
        sight = method.look(decode(jpeg, method.pixels)[0], pose_of(store, shot))
        mask = lessons.label_map(content, sight, image, size, guess=False)
        classes = list(map(class_names(store).__getitem__, learned.classes if learned else []))
        picture = Picture(PurePath(self._path(offer, "").name), jpeg, ".jpg", angles_of(store, shot))
        write_labelme_guess(store, self._folder, picture, mask, classes)
        if not (self._folder / "README.txt").exists():
            write_whole(self._folder / "README.txt", HOW_TO.encode())
        return offer

    def _path(self, offer: Offer, ending: str) -> Path:
        return self._folder / f"{offer.photo[:12]}{ending}"

    def _is_untouched(self, offer: Offer) -> bool:
        with suppress(BadFileError):
            document = read_document(self._path(offer, ".json"))
            return bool(document and (is_untouched(document) or not document["shapes"]))
        return False

    def _retire(self, offer: Offer) -> bool:
        """Remove one that is answered, deleted or old, unless a person has worked on it where it lies."""
        answered = self._lesson_id(offer.content) != offer.lesson
        deleted = self._store.facts.get(FRAME, offer.frame_id) is None
        if not (answered or deleted or time.time() - offer.made_s > KEPT_S):
            return False
        edited = self._path(offer, ".json").exists() and not self._is_untouched(offer)
        photo = self._path(offer, ".jpg")
        ours = {f"{photo.stem}{ending}" for ending in (".json", POSE_ENDING, ".jpg")}
        others = {path.name for path in self._folder.glob(f"{photo.stem}*")} - ours  # a mask, or a conflict
        if not (edited or others) and offer.photo.startswith(content_digest(photo)):
            for name in ours:
                (self._folder / name).unlink(missing_ok=True)
        return True
