"""The lessons of a store, by name, and as files that import back unchanged."""

import re
from collections import Counter
from pathlib import Path, PurePath, PureWindowsPath

from firmware.feedback import Feedback
from firmware.frames.shots import pose_of
from firmware.teaching.teacher import named_annotation
from store.errors import LookbackError
from store.formats.annotation import renumber
from store.formats.files import listing_once
from store.formats.photo import decode
from store.formats.writing import Picture, Writer
from store.records import CLASS, LESSON, Shot
from store.register import Register
from store.store import Store

ID_LENGTH = 12


def lesson_names(store: Store) -> dict[str, str]:
    """A name for each lesson's key that is its own, and safe as a file name."""
    stems = {
        fact.key: re.sub(
            r'[\x00-\x1f<>:"|?*.~$#@]', "_", PureWindowsPath(fact.value["shot"]["source"]).stem[:50]
        ).strip()
        for fact in store.facts.all(LESSON)
    }
    uses = Counter(stem.casefold() for stem in stems.values())
    return {
        key: stem if stem and uses[stem.casefold()] == 1 else f"{stem or 'frame'}-{key[:ID_LENGTH]}"
        for key, stem in stems.items()
    }


def lessons_called(names: dict[str, str], word: str) -> list[str]:
    wanted = {word.casefold(), PurePath(word).stem.casefold()}
    return [key for key, name in names.items() if name.casefold() in wanted or word in (key, key[:ID_LENGTH])]


def find_lesson(store: Store, names: dict[str, str], word: str) -> str:
    keys = lessons_called(names, word)
    if len(keys) != 1:
        raise LookbackError(f'{store.folder}: has no one lesson called "{word}". See `lookback lessons list`')
    return keys[0]


def angles_of(store: Store, shot: Shot) -> dict[str, float]:
    if "calibration" not in shot:
        return shot.get("pose", {})
    pose = pose_of(store, shot)
    named = zip(("pitch_deg", "roll_deg", "heading_deg"), pose.angles_deg(), strict=True)
    return {"hfov_deg": pose.hfov_deg} | {name: round(angle, 3) for name, angle in named if angle is not None}


@listing_once()
def export_lessons(store: Store, folder: Path, form: str, feedback: Feedback) -> int:
    register = Register(store.facts, CLASS)
    writer, done = Writer(folder, form, list(register.live().values())), 0
    for key, name in feedback.progress(list(lesson_names(store).items()), "Exporting"):
        with feedback.one_file():
            fact = store.facts.get(LESSON, key)
            if fact and (annotation := named_annotation(fact.value, register)).classes:
                shot = fact.value["shot"]
                jpeg = store.photos.get(shot["photo"])
                picture = Picture(PurePath(name), jpeg, ".jpg", angles_of(store, shot), decode(jpeg, 1)[1])
                mask = renumber(annotation.mask, annotation.classes, writer.classes)
                writer.write(picture, mask, as_guess=False)
                done += 1
    return done
