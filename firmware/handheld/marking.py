"""Marking a place: a photo, a sideways sweep for its depth, and a name."""

from contextlib import suppress
from itertools import count

from drivers.errors import DeviceError
from firmware.analysis.model import NoModelError
from firmware.analysis.placing import DEPTH_PIXELS, measure_depth
from firmware.daemon.capturing import LONGEST_CAPTURE_S
from firmware.frames.shots import image_of, poses_of_pair
from firmware.handheld import arrows, whereabouts
from firmware.handheld.dither import dithered
from firmware.handheld.page import Key, Page
from firmware.handheld.spelling import spell
from firmware.handheld.ui import MOVING_DEG_PER_S, Ui
from firmware.places import sweeping
from firmware.places.visiting import FIRST_VIEW, views_of
from store.fact import Fact
from store.names import fold
from store.records import PLACE, Shot
from store.register import Register
from store.store import Store
from vision import depth
from vision.sweep import Sweep

SAME_SPOT_M = 25.0  # a listed place this near, with no view yet, is the likely name
MOST_PARTNERS = 4  # full photos that are tried before the place goes without depth
STEP = "Step slowly right. Keep this in view"
ADVICE = {
    depth.BLANK: "Too dark or too plain. Press Skip",
    depth.BLURRED: "Blurred. Move more slowly",
    depth.NOT_ONE_VIEW: "Aim at the same things as this photo",
    depth.MOVING: "Too much is moving. Wait, or press Skip",
    depth.FLAT: "All is far away. Step on, or press Skip",
    depth.TOO_LITTLE: "Too far. Step back to the left",
}


def mark(ui: Ui, name: str | None = None, note: str = "") -> tuple[Fact, str, list[str]] | None:
    """A view of a new place, or of the one named. Returns its frame, the place's id and any warnings."""
    if not aim(ui, name or "New place", "Photo", "Frame the view", note):
        return None
    frame = ui.photo()
    partner = _sweep(ui, frame.value)
    if (name := name or _name(ui, frame)) is None:
        return None
    shots = [frame.value]
    if partner:
        shots.append(partner[0] | {"photo": ui.store.photos.put(partner[1])})
    view = sweeping.mark(ui.store, name, view_name(ui.store, name), shots, frame).view
    register, warnings = Register(ui.store.facts, PLACE), [] if partner else ["Marked, with no depth"]
    with suppress(NoModelError):
        if other := ui.analyst.views.look_alike(view):
            warnings = [f"Looks like {register.name(other)}"]
    return frame, register.current(view.value["place"]) or "", warnings


def aim(ui: Ui, title: str, verb: str, words: str, note: str = "") -> bool:
    """A viewfinder. False for going back."""
    keys = [Key(verb, title), None, "Note" if note else None, "Back"]
    for image, _ in ui.glimpses():
        if (label := ui.aim(Page(title, keys, [words], dithered(image)))) == "Note":
            ui.tell(title, note)
        elif label:
            return label == verb
    return False


def _sweep(ui: Ui, first: Shot) -> tuple[Shot, bytes] | None:
    """A second photo that gives the first its depth, not yet stored. Small frames tell when to try one."""
    inset = dithered(image_of(ui.store, first, DEPTH_PIXELS), arrows.INSET_SIZE)
    live, tries, refusal = Sweep[None](), 0, ""
    with suppress(DeviceError):  # the first photo is safe, and is enough to mark a place
        for image, pose in ui.glimpses():
            progress = live.add(image, pose, None)
            if progress.enough:
                with ui.daemon.workers.step(LONGEST_CAPTURE_S):
                    exposure = ui.device.rig.camera.capture(ui.device.turning_deg_per_s() > MOVING_DEG_PER_S)
                shot, jpegs = (
                    ui.device.shot_of(exposure, ""),
                    [ui.store.photos.get(first["photo"]), exposure.jpeg],
                )
                found = measure_depth(jpegs, poses_of_pair(ui.store, first, shot))
                if not (refusal := found.reason if found else ""):
                    return shot, exposure.jpeg
                if (tries := tries + 1) == MOST_PARTNERS:
                    break
                live = Sweep[None]()  # the next try comes a step further on
            words = ADVICE.get(progress.advice) or ADVICE.get(refusal, STEP)
            picture = arrows.sweeping(inset, min(progress.share, 0.8))
            if ui.aim(Page("Now step sideways", [None, "Skip", None, None], [words], picture)):
                break
    return None


def _name(ui: Ui, frame: Fact) -> str | None:
    register, stops = Register(ui.store.facts, PLACE), whereabouts.stops(ui)
    unmarked = [stop for stop in stops if not ui.store.facts.index.is_used(PLACE, stop.place)]
    near = (it.name for it in unmarked if it.distance_m is not None and it.distance_m <= SAME_SPOT_M)
    # Places of one name are one place when stores merge, so two devices' ready names must differ.
    fresh = (f"Place {n}-{frame.key[:3].upper()}" for n in count(len(stops) + 1))
    ready = next(near, None) or next(each for each in fresh if not register.find(each))
    listed = unmarked + [stop for stop in stops if ui.store.facts.index.is_used(PLACE, stop.place)]
    picture = dithered(image_of(ui.store, frame.value, DEPTH_PIXELS))
    page = Page("Name this place", ["Save", "List" if stops else None, "Spell", "Cancel"], [ready], picture)
    while (label := ui.ask(page)) != "Save":
        if label == "Cancel":
            if ui.confirm("Mark no place?", "Yes", "The photo is kept, under no place."):
                return None
            continue
        if label == "List":
            at = ui.choose("Which place?", [stop.name for stop in listed])
            name = None if at is None else listed[at].name
        else:
            name = spell(ui, "Name", "")
        place = register.find(name) if name else None
        is_taken = place and views_of(ui.store, place)
        if name and (
            not is_taken
            or ui.confirm(
                register.name(place or "") or name,
                "Add",
                "This place is marked already. Add this as another view of it?",
            )
        ):
            return name
    return ready


def view_name(store: Store, name: str) -> str:
    place = Register(store.facts, PLACE).find(name)
    taken = {fold(each) for each in views_of(store, place)} if place else set()
    names = (FIRST_VIEW if n == 1 else f"{FIRST_VIEW} {n}" for n in count(len(taken) + 1))
    return next(each for each in names if each not in taken)
