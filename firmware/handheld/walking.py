"""The walk to a place, by GPS."""

import math
import time
from collections.abc import Sequence
from datetime import UTC, datetime

from drivers.devices import Fix
from firmware.frames import north
from firmware.handheld import arrows
from firmware.handheld.page import Key, Page
from firmware.handheld.ui import Ui
from firmware.handheld.whereabouts import far
from vision.geometry import Pose

NEAR_M = 10.0  # nearer than this, a GPS bearing is mostly noise
TURN_S, LONGEST_WALK_S = 1.0, 2 * 3600.0
ARROW_STEP_DEG, BEARING_STEP_DEG = 15, 5
FLAT_PITCH_DEG = -45.0
POINTS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")


def walk(ui: Ui, title: str, there: Sequence[float], shoot: Key, note: str) -> str:
    """Ends with "Here", on arrival too, "Back", or the label of `shoot`."""
    keys, until_s, quick = (
        (shoot, "Here", "Note" if note else None, "Back"),
        time.monotonic() + LONGEST_WALK_S,
        False,
    )
    while time.monotonic() < until_s:
        page = Page(title, keys, ["Waiting for GPS.", "If you are at the place, press Here."])
        if fix := ui.device.fix():
            distance_m, bearing = north.way((fix.latitude, fix.longitude), there)
            if distance_m <= NEAR_M:
                return "Here"
            facing_deg = _facing_true_deg(ui, fix)
            way_deg = ARROW_STEP_DEG * round((bearing.degrees - (facing_deg or 0)) / ARROW_STEP_DEG)
            degrees = BEARING_STEP_DEG * round(bearing.degrees / BEARING_STEP_DEG) % 360
            lines = [
                f"{POINTS[round(degrees / 45) % 8]}, {degrees}° {bearing.north}",
                "North is up" if facing_deg is None else "Follow the arrow",
            ]
            page = Page(title, keys, lines, arrows.compass(far(distance_m), way_deg, facing_deg is None))
        if not quick:
            ui.device.rest_camera()
        label, quick = ui.ask(page, quick, TURN_S), True
        if label == "Note":
            ui.tell(title, note)
        elif label:
            return label
    return "Back"


def facing_magnetic_deg(pose: Pose) -> float | None:
    """Where the lens points; or, held flat like a map, the top of the picture."""
    pitch_deg, _, heading_deg = pose.angles_deg()
    if pose.world_from_camera is None or pitch_deg is None or heading_deg is None:
        return None
    east, to_north, _ = -pose.world_from_camera[:, 1]
    return math.degrees(math.atan2(east, to_north)) % 360 if pitch_deg < FLAT_PITCH_DEG else heading_deg


def _facing_true_deg(ui: Ui, fix: Fix) -> float | None:
    if (magnetic_deg := facing_magnetic_deg(ui.device.pose_at(ui.device.rig.clock.monotonic_s()))) is None:
        return None
    when, setting_deg = (
        datetime.fromtimestamp(ui.device.moment()["utc_s"], UTC),
        ui.daemon.settings.site.declination_deg,
    )
    facing = north.bearing(magnetic_deg, north.declination(setting_deg, (fix.latitude, fix.longitude), when))
    return facing.degrees if facing.north == "true" else None
