"""The list of places, a visit to one of them, and the filing of its photo."""

from functools import partial

from anyascii import anyascii

from firmware.analysis.analyst import Sighting
from firmware.analysis.placing import DEPTH_PIXELS
from firmware.frames.shots import image_of
from firmware.handheld import arrows, marking, whereabouts
from firmware.handheld.dither import dithered
from firmware.handheld.page import Key, Page
from firmware.handheld.refiling import reassign_visit
from firmware.handheld.returning import MATCHED, follow
from firmware.handheld.spelling import spell
from firmware.handheld.ui import Flow, Ui
from firmware.handheld.walking import walk
from firmware.places import rounds
from firmware.places.visiting import confirm, likeliest_view, views_of
from store.fact import Fact
from store.names import fold
from store.records import PLACE, SITE, VISIT
from store.register import Register

LONG_LIST = 24


def places(ui: Ui) -> Flow | None:
    stops = whereabouts.stops(ui)
    left = sum(not stop.is_done for stop in stops)
    title = f"{left} to do" if left else "All done" if stops else "Places"
    if stops and not ui.device.moment()["trusted"]:
        title = f"{left} to do? Set clock"  # only what was done since switching on is known to be today's
    heads: dict[str, Flow] = {"+ New place": _mark}
    if stops:
        heads["? Where am I?"] = _recognise
    if len(stops) > LONG_LIST:
        heads["? Find by name"] = _find
    return _pick_place(ui, title, heads, stops)


def _find(ui: Ui) -> Flow | None:
    if not (part := spell(ui, "Part of its name", "")):
        return places
    stops = [stop for stop in whereabouts.stops(ui) if _plain(part) in _plain(stop.name)]
    return _pick_place(ui, f"{len(stops)} found", {} if stops else {"? Find by name": _find}, stops)


def _plain(name: str) -> str:
    return fold(anyascii(name))


def _pick_place(ui: Ui, title: str, heads: dict[str, Flow], stops: list[rounds.Stop]) -> Flow | None:
    flows: list[Flow] = [*heads.values(), *(partial(_visit, place=stop.place) for stop in stops)]
    at = ui.choose(title, [*heads, *map(whereabouts.listed, stops)])
    return None if at is None else flows[at]


def _mark(ui: Ui, name: str | None = None, note: str = "") -> Flow | None:
    if (marked := marking.mark(ui, name, note)) is None:
        return None
    frame, place, warnings = marked
    page = Page(
        _name_of(ui, place),
        [None, "Next place", "Add view", "Home"],
        [*(warnings or ["Marked"]), whereabouts.still_to_do(ui)],
        dithered(image_of(ui.store, frame.value, DEPTH_PIXELS), arrows.SIZE),
    )
    flows: dict[str | None, Flow] = {
        "Next place": places,
        "Add view": partial(_mark, name=page.title, note=note),
    }
    return flows.get(ui.ask(page))


def _recognise(ui: Ui) -> Flow | None:
    if not marking.aim(ui, "Where am I?", "Look", "Aim at the view"):
        return None
    seen = Sighting(ui.analyst, *ui.device.glimpse(), position=whereabouts.here(ui))
    answer = seen.recognize()
    if answer.place:
        return partial(_visit, place=answer.place, view=likeliest_view(ui.analyst, answer.place, seen))
    keys = ["Try again", "List", "New place", "Home"]
    flows: dict[str | None, Flow] = {"Try again": _recognise, "List": places, "New place": _mark}
    lines = ["I do not know this view.", "Aim another way, or pick the place from the list."]
    return flows.get(ui.ask(Page("Not recognised", keys, lines)))


def _visit(ui: Ui, place: str, view: Fact | None = None) -> Flow | None:
    """With a view, the person is there already."""
    name, shoot = _name_of(ui, place), Key("Photo", place)
    note = site.value.get("note", "") if (site := ui.store.facts.get(SITE, place)) else ""
    views = [facts[0] for facts in views_of(ui.store, place).values()]
    if view is None and ui.device.rig.gps and (there := rounds.positions(ui.store.facts).get(place)):
        if (label := walk(ui, name, there, shoot, note)) == "Back":
            return None
        if label == shoot.label:
            return _shoot(ui, place, None)
    if not views:
        return partial(_mark, name=name, note=note)
    if (view := view or _pick_view(ui, place, views)) is None:
        return None
    title = f"{name}: {view.value['name']}" if len(views) > 1 else name
    label = follow(ui, title, view, shoot, note)
    if label in (MATCHED, shoot.label):
        return _shoot(ui, place, view.value["name"], label == MATCHED)
    return partial(_mark, name=name, note=note) if label == "Add view" else None


def _pick_view(ui: Ui, place: str, views: list[Fact]) -> Fact | None:
    if len(views) == 1:
        return views[0]
    done = whereabouts.visited(ui).get(place, set())
    rows = sorted(((fold(view.value["name"]) in done, view) for view in views), key=lambda row: row[0])
    at = ui.choose("Which view?", [f"{whereabouts.tick(done)} {view.value['name']}" for done, view in rows])
    return None if at is None else rows[at][1]


def _shoot(ui: Ui, place: str, view: str | None, matched: bool = False) -> Flow | None:
    frame = ui.photo()
    filed = confirm(ui.analyst, frame, place, view)
    words = "Matched and saved" if matched else "Saved"
    if filed.not_learned and not matched:
        words = f"Saved, but {filed.not_learned}"
    return partial(_filed, frame=frame, words=words)


def _filed(ui: Ui, frame: Fact, words: str) -> Flow | None:
    visit = ui.store.facts.get(VISIT, frame.key)
    if not visit or not (place := visit.value["place"]):
        ui.tell("No place", "The photo is kept, under no place.")
        return None
    has_more = not set(map(fold, views_of(ui.store, place))) <= whereabouts.visited(ui).get(place, set())
    # The top key stays as it was, for a press that comes just as the picture matches.
    keys = [Key("Photo", place), "Next view" if has_more else "Next place", "Wrong place", "Home"]
    picture = dithered(image_of(ui.store, frame.value, DEPTH_PIXELS), arrows.SIZE)
    label = ui.ask(Page(_name_of(ui, place), keys, [words, whereabouts.still_to_do(ui)], picture))
    if label == "Wrong place":
        if moved := reassign_visit(ui, frame):
            words = "Moved here" if moved == 1 else f"Moved here: all {moved}"
        return partial(_filed, frame=frame, words=words)
    flows: dict[str | None, Flow] = {
        "Photo": partial(_shoot, place=place, view=visit.value["view"]),
        "Next view": partial(_visit, place=place),
        "Next place": places,
    }
    return flows.get(label)


def _name_of(ui: Ui, place: str) -> str:
    return Register(ui.store.facts, PLACE).name(place) or "A removed place"
