"""What to do with the camera, in numbers and in a few words."""

from dataclasses import dataclass

PICTURE, SENSORS, NOTHING = "picture", "sensors", "nothing"
LEAST_WORDED_DEG = 0.4  # so that a camera with nothing left to be told is within 0.7 degrees
BIG_PARALLAX_DEG = 2.5


@dataclass(frozen=True)
class Advice:
    """An angle is None where it is unknown. A step is -1, 0 or 1, since a photo holds no metres."""

    basis: str  # PICTURE, SENSORS or NOTHING
    turn_deg: float | None = None  # to the right
    tilt_deg: float | None = None  # up
    roll_deg: float | None = None  # clockwise, seen from behind
    step_right: int = 0
    step_nearer: int = 0
    step_up: int = 0
    parallax_deg: float = 0.0  # how far near things are out of place against far ones
    zoom: float | None = None  # how many times narrower the first photo's lens was
    # Where the photo's centre lies in the first photo, less that one's centre, in shares of its size
    shift: tuple[float, float] | None = None
    matched: bool = False
    reason: str = ""  # what stands in the way of a match, if no move says it

    @property
    def turns(self) -> list[str]:
        """Such as "left 4°"."""
        angles = (
            (self.turn_deg, "left", "right"),
            (self.tilt_deg, "down", "up"),
            (self.roll_deg, "roll left", "roll right"),
        )
        least_deg = LEAST_WORDED_DEG if self.basis == PICTURE else 2.0  # sensors are no better than this
        return [
            f"{more if angle > 0 else less} {abs(angle):.{1 if abs(angle) < 0.95 else 0}f}°"
            for angle, less, more in angles
            if angle is not None and abs(angle) >= least_deg
        ]

    @property
    def steps(self) -> list[str]:
        """Such as "step left"."""
        ways = (
            (self.step_right, "step left", "step right"),
            (self.step_nearer, "step farther", "step nearer"),
            (self.step_up, "hold lower", "hold higher"),
        )
        size = "" if self.parallax_deg >= BIG_PARALLAX_DEG else " a little"
        return [(more if way > 0 else less) + size for way, less, more in ways if way]

    @property
    def text(self) -> str:
        if self.matched:
            return "matched"
        moves = ", ".join(self.turns + self.steps)
        return f"{moves} ({self.reason})" if moves and self.reason else moves or self.reason
