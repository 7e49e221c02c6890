"""Look: a photo, and what Lookback makes of it."""

from dataclasses import replace
from functools import partial

from firmware.analysis.labelling import class_names
from firmware.analysis.model import NoModelError
from firmware.daemon.running import LONGEST_SILENCE_S
from firmware.frames.shots import image_of, pose_of
from firmware.handheld import sketching
from firmware.handheld.dither import dithered
from firmware.handheld.page import BODY_SIZE, LINE_PX, MOST_LINES, Key, Page
from firmware.handheld.teaching import teach
from firmware.handheld.ui import Flow, Ui
from store.errors import LookbackError
from store.fact import Fact
from store.records import PLACE, content_of
from store.register import Register
from vision.arrays import UNKNOWN

Shares = dict[int, tuple[str, float]]  # name and share, by class number


def look(ui: Ui) -> Flow | None:
    return result(ui, ui.photo())


def result(ui: Ui, frame: Fact, title: str | None = None) -> Flow | None:
    """Show a stored frame. `title` stands in place of the place that is recognised."""
    with ui.daemon.workers.step(LONGEST_SILENCE_S):
        try:
            page, shares = _analysed(ui, frame)
        except NoModelError:
            page, shares = _bare(ui, frame, "Photo saved", "No model yet, so", "no labels or place."), {}
        except LookbackError as error:
            page, shares = Page("Not labelled", [], [str(error).rpartition(": ")[2].capitalize()]), {}
    middle = [Key("Ask me", frame.id), Key("Shares", frame.id)] if shares else ["Teach", None]
    page = replace(page, title=title or page.title, keys=["Photo", *middle, "Back"])
    while (label := ui.ask(page)) == "Shares":
        if _list_shares(ui, shares) == "Photo":
            return look
    flows: dict[str | None, Flow] = {"Photo": look, "Teach": teach, "Ask me": partial(teach, ask_about=frame)}
    return flows.get(label)


def _analysed(ui: Ui, frame: Fact) -> tuple[Page, Shares]:
    lessons, seen = ui.analyst.lessons, ui.analyst.sighting(frame.value)
    place = ui.analyst.place_of(frame, seen).place
    title = (place and Register(ui.store.facts, PLACE).name(place)) or "New place"
    notes = ["Horizon not known"] if seen.pose.up is None else []
    if (learned := lessons.learned()) is None:
        return _bare(ui, frame, title, "Saved. No lessons yet", *notes), {}
    size = sketching.fitted(seen.image, _room(len(notes)))
    mask = lessons.label_map(content_of(frame.value), seen.sight, seen.image, size, guess=False)
    names, by_id = class_names(ui.store), seen.shares()
    shares = {i: (names[each], by_id[each]) for i, each in enumerate(learned.classes) if by_id.get(each)}
    if (rest := 1 - sum(by_id.values())) > 1e-4:
        shares[UNKNOWN] = "unknown", rest
    return Page(title, [], notes, sketching.regions(seen.image, mask, shares, seen.pose)), shares


def _bare(ui: Ui, frame: Fact, title: str, *notes: str) -> Page:
    picture = dithered(image_of(ui.store, frame.value, BODY_SIZE[0] * BODY_SIZE[1]), _room(len(notes)))
    return Page(title, [], notes, sketching.with_horizon(picture, pose_of(ui.store, frame.value)))


def _room(lines: int) -> tuple[int, int]:
    return BODY_SIZE[0], BODY_SIZE[1] - lines * LINE_PX


def _list_shares(ui: Ui, shares: Shares) -> str | None:
    """All of them, since the picture has room to tag only the largest."""
    ranked = sorted(shares.values(), key=lambda each: -each[1])
    lines, first = [f"{sketching.percent(share)} {name}" for name, share in ranked], 0
    keys = ["Photo", None, "▼" if len(lines) > MOST_LINES else None, "Back"]
    # No line is marked, but as a list they are cut and not wrapped.
    while (label := ui.ask(Page("Shares", keys, lines[first : first + MOST_LINES], chosen=-1))) == "▼":
        first = first + MOST_LINES if first + MOST_LINES < len(lines) else 0
    return label
