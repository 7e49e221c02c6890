"""Arrows back to an old view, until the picture matches or the person shoots."""

from firmware.analysis.model import NoModelError
from firmware.frames.shots import image_of
from firmware.handheld import arrows
from firmware.handheld.dither import dithered
from firmware.handheld.page import Key, Page
from firmware.handheld.ui import STILL_DEG_PER_S, Ui
from firmware.places.guiding import Steadier, guide_to
from store.errors import LookbackError
from store.fact import Fact
from vision.guidance import PICTURE
from vision.guidance.guide import CROPPED, OTHER_SPOT, TOO_LITTLE
from vision.registration import TRACKING_PIXELS

MATCHED = "matched"
NO_MATCH = "No match. Aim like this, press Photo"
REASONS = {
    OTHER_SPOT: "Not the same spot. Try a step sideways",
    CROPPED: "As near as I can tell. Press Photo",
    TOO_LITTLE: "Much has changed. Check, press Photo",
}


def follow(ui: Ui, title: str, view: Fact, shoot: Key, note: str) -> str:
    """Ends with MATCHED, "Add view", "Back", or the label of `shoot`."""
    keys = (shoot, "Old photo", "Add view", "Back")
    try:
        guide, old = (
            guide_to(ui.analyst.engine, view),
            image_of(ui.store, view.value["shots"][0], TRACKING_PIXELS),
        )
    except (LookbackError, OSError):
        lines = ["The old photo cannot be read.", "Aim as best you can, and press Photo."]
        page = Page(title, (shoot, "Note" if note else None, *keys[2:]), lines)
        while (label := ui.ask(page)) == "Note":
            ui.tell(title, note)
        return label or "Back"
    whole, inset, steadier = dithered(old), dithered(old, arrows.INSET_SIZE), Steadier()
    for image, pose in ui.glimpses():
        try:
            advice = steadier.add(guide.advise(image, pose))
        except NoModelError:
            advice = guide.by_sensors(pose)
        if advice.matched and ui.device.turning_deg_per_s() <= STILL_DEG_PER_S:
            return MATCHED
        by_picture, moves = advice.basis == PICTURE, arrows.moves(advice)
        if moves:
            lines = [each.words for each in moves[:2]] if by_picture else [moves[0].words, "No match yet"]
            page = Page(title, keys, [*lines, ""][:2], arrows.pointing(inset, moves[0]))
        elif by_picture and advice.reason not in REASONS:
            page = Page(title, keys, ["Hold still", ""], arrows.pointing(inset, None))
        else:
            page = Page(title, keys, [REASONS.get(advice.reason, NO_MATCH)], dithered(old, arrows.SIZE))
        label = ui.aim(page)
        if label == "Old photo":
            page = Page(title, (shoot, "Arrows", "Note" if note else None, "Back"), picture=whole)
            while (label := ui.ask(page)) == "Note":
                ui.tell(title, note)
        if label and label != "Arrows":
            return label
    return "Back"
