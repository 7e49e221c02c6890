"""Looking back through the photos, newest first."""

from firmware.frames.shots import image_of
from firmware.frames.timekeeping import time_of
from firmware.handheld.dither import dithered
from firmware.handheld.looking import result
from firmware.handheld.page import BODY_SIZE, LINE_PX, Key, Page
from firmware.handheld.refiling import reassign
from firmware.handheld.status import when
from firmware.handheld.ui import Flow, Ui
from firmware.places.visiting import places_of
from firmware.upkeep import deleting
from store.errors import BadFileError, DamageError
from store.fact import Fact
from store.needs import is_pruned
from store.records import FRAME, PLACE
from store.register import Register

PICTURE_SIZE = (BODY_SIZE[0], BODY_SIZE[1] - LINE_PX)


def review(ui: Ui) -> Flow | None:
    older = (each for each in ui.store.facts.index.newest(FRAME) if not is_pruned(ui.store.facts, each))
    frames, at = list[Fact](), 0
    while True:
        while len(frames) < at + 2 and (frame := next(older, None)):
            frames.append(frame)
        if not frames:
            ui.tell("Review", "There are no photos yet.")
            return None
        at = min(at, len(frames) - 1)
        label = ui.ask(_page(ui, frames[at], at > 0, at < len(frames) - 1))
        if label == "Back":
            return None
        if label != "Options":
            at += 1 if label == "Older" else -1
            continue
        choice = ui.choose("This photo", ["Show labels", "Change its place", "Delete"])
        if choice == 0:
            return result(ui, frames[at])
        if choice == 1:
            reassign(ui, frames[at])
        elif choice == 2 and ui.confirm("Delete this photo?", "Delete", *_warnings(ui, frames[at])):
            deleting.delete(ui.store, frames.pop(at))


def _warnings(ui: Ui, frame: Fact) -> list[str]:
    return [*deleting.consequences(ui.store, frame), "Undo brings it back."]


def _page(ui: Ui, frame: Fact, has_newer: bool, has_older: bool) -> Page:
    results, time = ui.analyst.engine.results, time_of(ui.store.facts, frame.value)
    placed = places_of(results, results.stamps(), [frame.id])[0]
    line = (placed and Register(ui.store.facts, PLACE).name(placed.place)) or "No place"
    try:
        picture = dithered(image_of(ui.store, frame.value, BODY_SIZE[0] * BODY_SIZE[1]), PICTURE_SIZE)
    except (BadFileError, DamageError):
        picture, line = None, "This photo is damaged."
    title = when(ui, time.timestamp()) if time and time.tzinfo else frame.value["source"] or "Photo"
    keys = (Key("Options", frame.id), "Newer" if has_newer else None, "Older" if has_older else None, "Back")
    return Page(title, keys, [line], picture)
