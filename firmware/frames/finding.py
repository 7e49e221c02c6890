"""The stored photo that a person means, by its id or by a copy of its file."""

from pathlib import Path

from firmware.frames.shots import keep_photo
from store.errors import LookbackError
from store.fact import Draft, Fact
from store.formats.photo import read_photo
from store.records import DELETION, FRAME, LESSON, Shot, content_of
from store.store import Store

SHORTEST_ID, LONGEST_ID = 12, 64


def find_shot(store: Store, target: str, keep: bool) -> tuple[str, Shot]:
    """The frame or lesson with this id or this photo. With `keep`, a new photo is put in the store."""
    is_id = target.isascii() and target.isalnum() and len(target) <= LONGEST_ID
    if is_id and len(target) >= SHORTEST_ID:
        target = store.facts.index.key_from(FRAME, target.lower()) or target
    if is_id and (fact := store.facts.get(FRAME, target.lower())):
        return fact.key, fact.value
    if is_id and (fact := store.facts.get(LESSON, target.lower())):
        return fact.key, fact.value["shot"]
    if not (path := Path(target)).exists():
        from firmware.teaching.lesson_files import lesson_names, lessons_called

        if len(keys := lessons_called(lesson_names(store), target)) == 1:
            return find_shot(store, keys[0], keep)
        raise LookbackError(f"{target}: is neither a frame's id, a lesson nor a file")
    photo = read_photo(path)
    if store.facts.get(FRAME, photo.digest):
        return find_shot(store, photo.digest, keep)
    # A copy of a captured frame's photo: only the frame knows its attitude.
    for fact in store.facts.index.naming(photo.digest):
        if fact.kind == FRAME and content_of(fact.value) == photo.digest:
            return fact.key, fact.value
    if store.facts.get(LESSON, photo.digest):
        return find_shot(store, photo.digest, keep)
    if not keep:
        raise LookbackError(f"{target}: is not in the store. Import it first")
    return photo.digest, keep_photo(store, photo, path)


def find_frame(store: Store, target: str) -> Fact:
    """A photo that is not yet a frame becomes one."""
    key, shot = find_shot(store, target, keep=True)
    if store.facts.get(DELETION, key):
        raise LookbackError(f"{target}: this frame was deleted")
    return store.facts.get(FRAME, key) or store.facts.commit([Draft(FRAME, key, shot)])[0]
