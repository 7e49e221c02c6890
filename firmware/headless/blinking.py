"""The LED. Dark means that Lookback is not running, so every state has a pattern."""

from threading import Event

from drivers.devices import Led
from firmware.daemon.running import Daemon

Pattern = tuple[tuple[float, float], ...]  # seconds lit, then seconds dark

WELL: Pattern = ((0.05, 2.95),)
LACKING: Pattern = ((0.05, 0.3), (0.05, 2.6))
NO_PHOTOS: Pattern = ((0.1, 0.1),) * 5
MARKED: Pattern = ((2.0, 0.5),)
STOPS_PHOTOS = {"camera", "space"}
NEEDLESS = {"screen", "LED"}
LOOK_S = 0.25
RETRY_S = 10.0


def health(daemon: Daemon) -> Pattern:
    faults = daemon.device.faults.now().keys()
    if faults & STOPS_PHOTOS or {"schedule", "store"} & set(daemon.workers.overdue()):
        return NO_PHOTOS
    return LACKING if faults - NEEDLESS or (daemon.rig.gps and not daemon.device.fix()) else WELL


def run(daemon: Daemon, led: Led, marked: Event, ended: Event) -> None:
    def rest(dark_s: float) -> None:
        while dark_s > 0 and not marked.is_set() and not ended.wait(min(dark_s, LOOK_S)):
            dark_s -= LOOK_S

    while not (ended.is_set() or daemon.stop.is_set()):
        if (pattern := MARKED if marked.is_set() else health(daemon)) is MARKED:
            marked.clear()
        with daemon.device.faults.of("LED"):
            for lit_s, dark_s in pattern:
                led.light(True)
                ended.wait(lit_s)
                led.light(False)
                rest(dark_s)
        if "LED" in daemon.device.faults.now():
            ended.wait(RETRY_S)
