"""The gyro's bias, learned by one Kalman filter from steady spells and from the drift of gravity."""

import math
from dataclasses import dataclass, field

import numpy as np

from vision.arrays import Array
from vision.compass import HEADING_S

DEG = math.pi / 180
FIRST_SIGMA = 0.5 * DEG  # all rates here are in rad/s
LARGEST = 35 * DEG  # on each axis
WANDER = 0.01 * DEG  # per root second
DRIFT_SIGMA = 0.5 * DEG
HEADING_SIGMA = 1.5 * DEG
WRONG = 0.6 * DEG
DOUBT_S = 10.0
DOUBT = 0.5 * DEG  # a drift that averages more than this reopens the estimate
STEADY_RATE = 1.0 * DEG
STEADY_M_S2 = 0.3
SHORTEST_SPELL_S = 1.0
PROVING_SPELL_S = 8.0
LONGEST_SPELL_S = 60.0
TILT_NOISE_RAD = 0.1 * DEG
COMPASS_NOISE_RAD = 1.0 * DEG
SAME_FIELD_SHARE = 0.03


@dataclass
class _Spell:
    """A time of constant rate: rest or an even turn. Gravity and the compass tell which."""

    rate: Array
    acceleration: Array
    field_ut: Array | None
    length_s: float = 0.0
    due_s: float = SHORTEST_SPELL_S
    turn_rad: Array = field(default_factory=lambda: np.zeros(3))

    def extend(self, step_s: float, rate: Array, acceleration: Array, field_ut: Array | None) -> bool:
        """Add a block's means if they go on with this spell, and say whether they did."""
        if (
            math.dist(rate, self.rate) > STEADY_RATE
            or math.dist(acceleration, self.acceleration) > STEADY_M_S2
        ):
            return False
        up, was_up = _unit(acceleration), _unit(self.acceleration)
        self.turn_rad += _cross(up) @ was_up
        if field_ut is not None and self.field_ut is not None:
            west, was_west = _cross(up) @ field_ut, _cross(was_up) @ self.field_ut
            change_ut = math.hypot(
                math.hypot(*west) - math.hypot(*was_west), up @ field_ut - was_up @ self.field_ut
            )
            if change_ut < SAME_FIELD_SHARE * math.hypot(*field_ut):
                self.turn_rad += up * math.atan2(up @ _cross(west) @ was_west, west @ was_west)
        self.length_s += step_s
        self.rate = self.rate + (rate - self.rate) * step_s / self.length_s
        self.acceleration, self.field_ut = acceleration, field_ut
        return True


class GyroBias:
    def __init__(self) -> None:
        self.rad_s: Array = np.zeros(3)
        self._covariance: Array = np.eye(3) * FIRST_SIGMA**2
        self._spell: _Spell | None = None
        self.rested = False
        self._proven = False  # by a spell, now over, long enough to show even a slow turn
        self._surprise: Array = np.zeros(3)
        self._late_up: Array = np.zeros(3)
        self._late_removed = 0.0

    @property
    def steady(self) -> bool:
        return self._spell is not None and self._spell.length_s >= SHORTEST_SPELL_S

    @property
    def wrong(self) -> bool:
        """Whether gravity keeps drifting fast enough to put the tilt off by several degrees."""
        return math.hypot(*self._surprise) > WRONG

    def interrupt(self) -> None:
        """End the steady spell."""
        self._proven |= self._spell is not None and self._spell.length_s >= PROVING_SPELL_S
        self._spell = None

    def observe_block(self, step_s: float, rate: Array, acceleration: Array, field_ut: Array | None) -> None:
        """Take in the mean raw readings, in sensor axes, of about half a second."""
        if self._covariance.trace() < 3 * FIRST_SIGMA**2:
            self._covariance = self._covariance + np.eye(3) * (WANDER**2 * step_s)
        spell = self._spell
        if spell is None or not spell.extend(step_s, rate, acceleration, field_ut):
            self.interrupt()
            self._spell = _Spell(rate, acceleration, field_ut) if abs(rate).max() < LARGEST else None
        elif spell.length_s >= spell.due_s:
            self._learn_from(spell)
            spell.due_s = min(2 * spell.due_s, LONGEST_SPELL_S)
            if spell.length_s >= LONGEST_SPELL_S:
                self.interrupt()
                self._spell = _Spell(rate, acceleration, field_ut, due_s=PROVING_SPELL_S)

    def observe_drift(
        self, step_s: float, gravity: Array, change: Array, turn: Array, removed: Array
    ) -> None:
        """Learn from gravity's change per second in the gyro's frame, where only bias can move it.

        `turn` (sensor axes to that frame) and `removed` (the bias taken off, in that frame) have been
        through the same low-pass filter as gravity, so that all are equally late.
        """
        across = _cross(_unit(gravity))
        seen = across @ turn
        error = across @ (removed - turn @ self.rad_s) - change / max(math.hypot(*gravity), 1.0)
        # Acceleration averages out. An error that keeps its sign means the bias is further off than thought.
        self._surprise += (seen.T @ error - self._surprise) * step_s / DOUBT_S
        if math.hypot(*self._surprise) > DOUBT:
            self._covariance = self._covariance + np.eye(3) * (
                self._surprise @ self._surprise * step_s / DOUBT_S
            )
        self._correct(seen, error, np.eye(3) * (DRIFT_SIGMA**2 + error @ error) / step_s)

    def observe_heading(self, step_s: float, up: Array, pull_rad_s: float) -> None:
        """Learn from the rate at which the compass pulls the heading; gravity cannot see that axis."""
        self._late_up += (up - self._late_up) * step_s / HEADING_S
        self._late_removed += (up @ self.rad_s - self._late_removed) * step_s / HEADING_S
        error = self._late_removed - self._late_up @ self.rad_s - pull_rad_s
        noise = (HEADING_SIGMA**2 + error**2) / step_s
        self._correct(self._late_up[None], np.array([error]), np.array([[noise]]))

    def _learn_from(self, spell: _Spell) -> None:
        up = _unit(spell.acceleration)
        vertical = np.outer(up, up)
        unexplained = spell.rate - self.rad_s
        turn_rad = spell.turn_rad
        # A compass that swings while the gyro feels nothing has met iron.
        felt = not self._proven or abs(up @ unexplained) * spell.length_s > COMPASS_NOISE_RAD
        if not felt or abs(up @ turn_rad) < COMPASS_NOISE_RAD:
            turn_rad = turn_rad - vertical @ turn_rad
        error = unexplained - turn_rad / spell.length_s
        noise = (TILT_NOISE_RAD**2 * np.eye(3) + COMPASS_NOISE_RAD**2 * vertical) / spell.length_s**2
        # Far from what was believed: once there has been a rest, that takes a longer spell to accept.
        if error @ np.linalg.solve(self._covariance + noise, error) > 3**2:
            if self.rested and spell.length_s < LONGEST_SPELL_S:
                if spell.length_s < 4 * SHORTEST_SPELL_S:
                    return
                if spell.field_ut is None:  # nothing has checked the turn about the vertical
                    error = error - vertical @ error
            self._covariance = self._covariance + 100 * np.outer(error, error)
        self.rested = True
        self._surprise = np.zeros(3)
        self._correct(np.eye(3), error, noise)

    def _correct(self, seen: Array, error: Array, noise: Array) -> None:
        shared = seen @ self._covariance
        gain = np.linalg.solve(shared @ seen.T + noise, shared).T
        self.rad_s = np.clip(self.rad_s + gain @ error, -LARGEST, LARGEST)
        covariance = self._covariance - gain @ shared
        self._covariance = (covariance + covariance.T) / 2


def _unit(vector: Array) -> Array:
    return vector / (math.hypot(*vector) or 1.0)


def _cross(vector: Array) -> Array:
    """The matrix that takes the cross product with a vector; many times quicker than np.cross."""
    x, y, z = vector.tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])
