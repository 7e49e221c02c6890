"""A fixed camera's regions, drawn over one of its frames."""

import io
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL.PngImagePlugin import PngInfo

from firmware.analysis.analyst import Analyst
from firmware.drawing.pictures import LONGEST_SIDE_PX, captioned, overlay, stacked
from firmware.frames.shots import image_of
from firmware.season.regions import regions_on
from firmware.season.shifts import track
from firmware.season.timeline import Timeline
from store.disk import write_whole
from store.errors import LookbackError
from store.fact import Fact
from store.formats.files import read_bytes
from store.formats.png import open_png
from store.needs import is_pruned
from vision.arrays import UNKNOWN
from vision.geometry import Pose

NOTE = "Lookback regions"  # marks a picture that may be replaced


def save_picture(analyst: Analyst, station_name: str, frame: Fact | None, out: Path) -> None:
    if out.suffix.lower() != ".png":
        raise LookbackError(f"{out}: the picture is a PNG, so its name must end in .png")
    if out.exists() and NOTE not in open_png(read_bytes(out), out).info:
        raise LookbackError(f"{out}: is another picture. Choose a new name")
    note, data = PngInfo(), io.BytesIO()
    note.add_text(NOTE, "1")
    picture(analyst, station_name, frame).save(data, "PNG", pnginfo=note)
    write_whole(out, data.getvalue())


def picture(analyst: Analyst, station_name: str, frame: Fact | None = None) -> Pillow.Image:
    """With no frame, on the latest clear one. Drawn regions have a panel of their own."""
    facts = analyst.engine.store.facts
    timeline = Timeline(analyst.engine.store, station_name, track(analyst, station_name))
    clear = (
        facts.index.fact(each.id) for each in reversed(timeline.by_id.values()) if timeline.is_clear(each)
    )
    frame = frame or next((each for each in clear if not is_pruned(facts, each)), None)
    if frame is None or frame.id not in timeline.by_id:
        raise LookbackError(f"{station_name}: there is no clear, dated frame to draw on")
    image = image_of(timeline.store, frame.value, LONGEST_SIDE_PX**2 // 2)
    size, every, panels = (image.shape[1], image.shape[0]), regions_on(analyst, timeline), []
    for kind, title in (("class", "By class"), ("drawn", "Drawn")):
        masks = {each.name: each.mask_for(frame.id, size) for each in every if each.kind == kind}
        found = {name: mask for name, mask in masks.items() if mask is not None}
        names = sorted(found, key=lambda name: -found[name].sum())[:UNKNOWN]  # small ones on top
        numbers = np.full(size[::-1], UNKNOWN, np.uint8)
        for number, name in enumerate(names):
            numbers[found[name]] = number
        if names:
            title += f": {station_name}, {timeline.by_id[frame.id].time:%Y-%m-%d %H:%M}"
            panels.append(captioned(overlay(image, numbers, names, Pose()), title))
    if not panels:
        raise LookbackError(f"{station_name}: has no region in this frame. Teach a class, or draw one")
    return stacked(panels)
