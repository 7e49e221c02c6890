"""Heading from a compass that is believed only while the field looks like the one it knows."""

import math
from dataclasses import dataclass

from vision.quaternion import Vector

HEADING_S = 9.0
STRENGTH_SHARE = 0.1
DIP_DEG = 10.0
FIELD_S = 20.0  # how quickly the known field follows slow change
CALM_S = 0.5  # the edges of a disturbance look undisturbed
NEW_FIELD_TURNING_S = 5.0  # a magnet on the camera cannot look steady while the camera turns
NEW_FIELD_S = 20.0
NEW_FIELD_STILL_S = 120.0
TURNING_DEG_S = 20.0
COAST_S = 120.0  # how long the gyro alone is trusted with the heading
QUARREL_DEG, QUARREL_S = 30.0, 3.0  # a good compass this far off for this long: one of the two is wrong
EARTH_UT = (15.0, 100.0)
LEAST_HORIZONTAL_UT = 2.0


@dataclass
class _Field:
    """A field's strength and dip, which do not depend on heading."""

    strength_ut: float
    dip_deg: float
    seen_s: float = 0.0
    turning_s: float = 0.0

    def follow(self, strength_ut: float, dip_deg: float, step_s: float, turning: bool) -> bool:
        """Take in a reading if it is like this field, and say whether it was."""
        if abs(strength_ut / self.strength_ut - 1) > STRENGTH_SHARE or abs(dip_deg - self.dip_deg) > DIP_DEG:
            return False
        self.seen_s += step_s
        self.turning_s += step_s * turning
        gain = step_s / min(self.seen_s, FIELD_S)
        self.strength_ut += gain * (strength_ut - self.strength_ut)
        self.dip_deg += gain * (dip_deg - self.dip_deg)
        return True

    @property
    def proven(self) -> bool:
        return self.seen_s > (NEW_FIELD_S if self.turning_s > NEW_FIELD_TURNING_S else NEW_FIELD_STILL_S)


class Compass:
    """Tracks the turn about the vertical that takes a level frame to east, north, up."""

    def __init__(self) -> None:
        self.turn_rad = 0.0
        self._known: _Field | None = None
        self._rival: _Field | None = None
        self._read_s = self._disturbed_s = self._used_s = -math.inf
        self._averaged_s = self._error_rad = 0.0

    def restart(self) -> None:
        """Forget the heading but not the field."""
        self._read_s = self._disturbed_s = self._used_s = -math.inf
        self._averaged_s = self._error_rad = 0.0

    def has_heading(self, t_s: float) -> bool:
        return t_s - self._used_s < COAST_S and math.degrees(abs(self._error_rad)) < QUARREL_DEG

    def tracking(self, t_s: float) -> bool:
        """Whether the heading is past its start and follows the compass right now."""
        return self._averaged_s >= HEADING_S and t_s - self._used_s < CALM_S

    def update(self, t_s: float, field_ut: Vector, rate_deg_s: float, tilt_known: bool) -> None:
        """Take in the field as seen in the level frame."""
        x, y, z = field_ut
        step_s = min(t_s - self._read_s, 1.0) if self._read_s > -math.inf else 0.01
        self._read_s = t_s
        strength_ut, horizontal_ut = math.hypot(x, y, z), math.hypot(x, y)
        if not EARTH_UT[0] < strength_ut < EARTH_UT[1] or horizontal_ut < LEAST_HORIZONTAL_UT:
            self._disturbed_s, self._rival = t_s, None
            return
        if tilt_known:
            dip_deg = math.degrees(math.atan2(-z, horizontal_ut))
            if not self._is_usual(strength_ut, dip_deg, step_s, rate_deg_s > TURNING_DEG_S):
                self._disturbed_s = t_s
        elif self._known and abs(strength_ut / self._known.strength_ut - 1) > STRENGTH_SHARE:
            self._disturbed_s = t_s
        if t_s - self._disturbed_s < CALM_S:
            return
        if t_s - self._used_s >= COAST_S:
            self._averaged_s = 0.0
        self._averaged_s += step_s
        # Readings taken before the tilt is known are soon forgotten.
        self._averaged_s = min(self._averaged_s, HEADING_S if tilt_known else max(step_s, CALM_S))
        error_rad = math.remainder(math.atan2(x, y) - self.turn_rad, math.tau)
        self.turn_rad += error_rad * step_s / self._averaged_s
        left_rad = error_rad * (1 - step_s / self._averaged_s)
        self._error_rad += (left_rad - self._error_rad) * step_s / QUARREL_S
        self._used_s = t_s

    def _is_usual(self, strength_ut: float, dip_deg: float, step_s: float, turning: bool) -> bool:
        if self._known is None:
            self._known = _Field(strength_ut, dip_deg)
        if self._known.follow(strength_ut, dip_deg, step_s, turning):
            self._rival = None
            return True
        if self._rival is None or not self._rival.follow(strength_ut, dip_deg, step_s, turning):
            self._rival = _Field(strength_ut, dip_deg)
        elif self._rival.proven or self._rival.seen_s > self._known.seen_s:
            if not self._known.proven:  # the start was disturbed, and so is the heading
                self._averaged_s = 0.0
            self._known, self._rival = self._rival, None
        return False
