"""A handheld in the simulated world: someone steers it, presses its keys and reads its screen."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from queue import Empty, SimpleQueue
from threading import Event

from PIL import Image

from drivers.clock import SystemClock
from drivers.devices import SCREEN_SIZE, Fix, Floats, KeyEvent, Rig
from drivers.fakes.system import FakeSystem
from drivers.simulated.devices import MOUNTING, Scene, SimulatedCamera, SimulatedImu
from drivers.simulated.stance import Stance
from drivers.simulated.walk import Walk
from drivers.simulated.world import HFOV_DEG, SIZE

RESTED_S = 6.0  # it has lain still so long at the start, so its attitude has settled
LEAD_S = 0.05  # the IMU has already told of this much of the future
ORIGIN = (47.0, 8.0)  # latitude and longitude
M_PER_DEG = (111_200.0, 75_900.0)
FIX_S = 0.25


class SteeredWalk(Walk):
    """A walk that is told where to go next, as it goes."""

    def __init__(self, stance: Stance) -> None:
        self._keyframes = [(0.0, stance)]
        self._walk = Walk(self._keyframes)
        self._jumped_m = 0j  # east and north. The camera and the GPS know of it, and the IMU does not

    @property
    def goal(self) -> Stance:
        return _shifted(self._keyframes[-1][1], self._jumped_m)

    def jump(self, east_m: float, north_m: float) -> None:
        """Be there at once. Covering the ground so fast would throw the attitude filter."""
        self._jumped_m += complex(east_m - self.goal.east_m, north_m - self.goal.north_m)

    def at(self, t_s: float) -> Stance:
        return _shifted(super().at(t_s), self._jumped_m)

    def go(self, stance: Stance, now_s: float, takes_s: float) -> float:
        """After any moves already asked for. Returns when it will be there."""
        kept = self._keyframes[-64:]
        if kept[-1][0] < now_s + LEAD_S:
            kept.append((now_s + LEAD_S, kept[-1][1]))
        self._keyframes = [*kept, (kept[-1][0] + takes_s, _shifted(stance, -self._jumped_m))]
        self._walk = Walk(self._keyframes)
        return self._keyframes[-1][0]

    def track(self, t_s: Floats) -> Floats:
        return self._walk.track(t_s)


def _shifted(stance: Stance, by_m: complex) -> Stance:
    return replace(stance, east_m=stance.east_m + by_m.real, north_m=stance.north_m + by_m.imag)


class SimulatedKeys:
    def __init__(self) -> None:
        self.events: SimpleQueue[KeyEvent] = SimpleQueue()

    def read(self, timeout_s: float) -> list[KeyEvent]:
        try:
            return [self.events.get(timeout=timeout_s)]
        except Empty:
            return []


class SimulatedScreen:
    def __init__(self, full_s: float, quick_s: float) -> None:
        self.full_s, self.quick_s = full_s, quick_s
        self.picture = Image.new("1", SCREEN_SIZE, 255)
        self.refreshes: Counter[str] = Counter()  # "full" and "quick"
        self.is_asleep = self.is_in_full_refresh = False
        self.closed = Event()

    def show(self, picture: Image.Image, quick: bool = False) -> None:
        if (picture.mode, picture.size) != ("1", SCREEN_SIZE):
            raise ValueError(f"the panel cannot show a {picture.mode} picture of {picture.size}")
        self.is_in_full_refresh = not quick
        self.closed.wait(self.quick_s if quick else self.full_s)
        self.picture, self.is_asleep, self.is_in_full_refresh = picture, False, False
        self.refreshes["quick" if quick else "full"] += 1

    def sleep(self) -> None:
        self.is_asleep = True

    def close(self) -> None:
        self.closed.set()


class Handheld:
    """It is also its own GPS."""

    def __init__(
        self,
        scene: Scene,
        stance: Stance,
        full_s: float = 0.0,
        quick_s: float = 0.0,
        utc_s: Callable[[], float] = time.time,
    ) -> None:
        clock, self._utc_s = SystemClock(), utc_s
        self._start_s = clock.monotonic_s() - RESTED_S
        self.walk, self.keys, self.screen = (
            SteeredWalk(stance),
            SimulatedKeys(),
            SimulatedScreen(full_s, quick_s),
        )
        camera = SimulatedCamera(scene, self.walk, clock, self._start_s, 0, SIZE)
        imu = SimulatedImu(self.walk, clock, self._start_s, 0, MOUNTING)
        self.scene, self.system = scene, FakeSystem()
        self.rig = Rig(clock, camera, imu, HFOV_DEG, MOUNTING, "", self, self.keys, self.screen, self.system)

    @property
    def stance(self) -> Stance:
        return self.walk.at(time.monotonic() - self._start_s)

    def go(self, stance: Stance, takes_s: float) -> float:
        """Returns the seconds until it is there."""
        now_s = time.monotonic() - self._start_s
        return self.walk.go(stance, now_s, takes_s) - now_s

    def read(self) -> Fix:
        time.sleep(FIX_S)
        stance = self.stance
        latitude, longitude = (
            ORIGIN[0] + stance.north_m / M_PER_DEG[0],
            ORIGIN[1] + stance.east_m / M_PER_DEG[1],
        )
        return Fix(time.monotonic(), latitude, longitude, 3.0, self._utc_s())
