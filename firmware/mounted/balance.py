"""A season's colours compare only under one white balance. If none is set, daylight gives it, once."""

import logging
import math
from collections.abc import Sequence

from drivers.pi.camera import PiCamera
from firmware.daemon.running import Daemon
from firmware.frames.sun import sun_elevation_deg
from vision.quality import flags_of

GOOD_SUN_DEG = 10.0  # lower light is red, or blue
STEADY_S, STEADY_SHARE = 3000.0, 0.03  # where the sun is not known: dusk never keeps its colour so long

log = logging.getLogger(__name__)


class Balance:
    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._earlier: tuple[float, Sequence[float]] | None = None  # when, and the gains
        self._has_gains = True

    @property
    def is_automatic(self) -> bool:
        return self._daemon.settings.camera.white_balance is None and self._has_gains

    def fix_in_daylight(self, position: Sequence[float] | None, utc_s: float | None) -> None:
        daemon, camera = self._daemon, self._daemon.rig.camera
        if not self.is_automatic or not isinstance(camera, PiCamera):
            return
        sun_deg = sun_elevation_deg(position, utc_s) if position and utc_s is not None else None
        if sun_deg is not None and sun_deg < GOOD_SUN_DEG:
            return
        with daemon.guarded("white balance"):
            if flags_of(camera.glimpse().image):
                self._earlier = None
            elif (gains := camera.measure_fixed().white_balance) is None:
                self._has_gains = False
            elif sun_deg is not None or self._is_steady(gains):
                daemon.change_settings({"camera.white_balance": list(gains)})
                camera.fix_white_balance(gains)
                log.info("white balance is now fixed at red %g, blue %g", *gains)

    def _is_steady(self, gains: Sequence[float]) -> bool:
        now_s = self._daemon.rig.clock.monotonic_s()
        if self._earlier and all(
            math.isclose(*pair, rel_tol=STEADY_SHARE) for pair in zip(gains, self._earlier[1], strict=True)
        ):
            return now_s - self._earlier[0] >= STEADY_S
        self._earlier = now_s, gains
        return False
