"""What a person can choose."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


@dataclass(frozen=True)
class CameraSettings:
    size: Literal["binned", "full"] = "binned"
    white_balance: tuple[float, ...] | None = None  # red and blue gains; None is automatic
    focus_dioptres: float | None = None  # None is automatic
    hfov_deg: float | None = None


class Fixed(NamedTuple):
    """What the automatics settled on; None where this camera has no such thing."""

    white_balance: tuple[float, float] | None
    focus_dioptres: float | None
