"""A simulated estate: a fixed camera's autumn, a place visited through it, and a walk from someone's door."""

import io
import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from PIL import Image

from drivers.simulated import SITES, World
from drivers.simulated.season import POSITION, Autumn
from firmware.season.stations import note_station
from firmware.teaching.teacher import Teacher
from store.fact import Draft
from store.records import FRAME, PLACE
from store.register import Register

DOOR = (-33.86785, 151.20732)
MAGENTA = (255, 0, 255)  # marks the photos that must stay private


def add(store, image, time=None, **shot):
    exif = Image.Exif()
    exif[0x013B] = "Secret Artist"
    exif[0x010E] = f"{time} {shot}"  # so that equal pictures are separate photos
    Image.fromarray(image).save(jpeg := io.BytesIO(), "JPEG", quality=88, exif=exif)
    shot |= {"photo": store.photos.put(jpeg.getvalue()), "source": "secret-name.jpg"}
    shot |= {"taken": time.isoformat()} if time else {}
    return store.facts.commit([Draft(FRAME, shot["photo"], shot)])[0]


def season(store, name, days, per_day=1, autumn=None):
    autumn = autumn or Autumn()
    note_station(store, {"name": name, "position": list(POSITION), "utc_offset_h": -5})
    times = (time for time in autumn.times(max(days) + 1, per_day) if (time - autumn.start).days in days)
    return [add(store, autumn.image(time), time, station=name) for time in times]


def visits(store, name, turns_deg=(0, 4, -3)):
    world, site, teacher, frames = World(), SITES["Rock garden"], Teacher(store), []
    for i, turn_deg in enumerate(turns_deg):
        image = world.render(replace(site, heading_deg=site.heading_deg + turn_deg, roll_deg=turn_deg)).image
        image = (image * [1, 1 - 0.06 * i, 1 - 0.08 * i]).astype("uint8")
        frames.append(add(store, image, datetime(2026, 9 + i, 3, 11, tzinfo=UTC)))
        if not i:
            teacher.view(name, "north", [frames[0].value])
        teacher.visit(frames[-1], Register(store.facts, PLACE).find(name), "north", learn=False)
    return frames


def along(share):
    """A bent way of about 1.2 km from the door."""
    east_m, north_m = 900 * share, 220 * math.sin(5 * share)
    return [DOOR[0] + north_m / 111_195, DOOR[1] + east_m / 111_195 / math.cos(math.radians(DOOR[0]))]


def walk(store, steps=12, marked=True):
    world, site, frames = World(), SITES["White cottage"], []
    for i in range(steps):
        image = world.render(replace(site, heading_deg=30 * i, pitch_deg=12 * math.sin(i / 3))).image.copy()
        if marked and i in (0, 1, steps - 2, steps - 1):
            image[:160] = MAGENTA
        time = datetime(2026, 9, 20, 9, tzinfo=UTC) + timedelta(seconds=70 * i)
        frames.append(add(store, image, time, position=along(i / (steps - 1))))
    return frames
