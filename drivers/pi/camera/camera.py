"""The camera as the daemon sees it: every call ends in time, and a failed camera is opened again."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace
from threading import Lock, Thread
from typing import Any, TypeVar

from drivers.devices import Exposure, Glimpse
from drivers.errors import DeviceError
from drivers.pi.camera import advice
from drivers.pi.camera.pixels import jpeg_of, rgb_of
from drivers.pi.camera.sensors import USUAL_HFOV_DEG, sensor_of
from drivers.pi.camera.settings import CameraSettings, Fixed
from drivers.pi.camera.stream import Stream

OPEN_S = 30.0  # with room for importing picamera2 from a slow card
CALL_S = 12.0
CLOSE_S = 1.0

T = TypeVar("T")


class PiCamera:
    def __init__(self, load_picamera2: Callable[[], Any], settings: CameraSettings) -> None:
        self._load, self._settings = load_picamera2, settings
        self._stream: Stream | None = None
        self._lock = Lock()
        self._worker = Thread()
        self._closed = False
        self.model = ""  # these two are known once it has been opened
        self.hfov_deg = settings.hfov_deg or USUAL_HFOV_DEG

    def open(self) -> None:
        self._use(lambda stream: None)

    def capture(self, moving: bool = False) -> Exposure:
        at_s, (photo, small) = self._use(lambda stream: stream.take("main", "lores", moving=moving))
        return Exposure(at_s, jpeg_of(photo), small=rgb_of(small))

    def glimpse(self) -> Glimpse:
        at_s, (small,) = self._use(lambda stream: stream.take("lores"))
        return Glimpse(at_s, rgb_of(small))

    def rest(self) -> None:
        if self._stream:
            self._use(Stream.stop)

    def close(self) -> None:
        """Never fails, and never takes long. A call that is under way lets the camera go when it ends."""
        self._closed = True
        if self._lock.acquire(timeout=CLOSE_S):
            with suppress(DeviceError):
                self._bounded(self._let_go, CLOSE_S)
            self._lock.release()

    def measure_fixed(self) -> Fixed:
        """What the automatics settle on, whatever is fixed now."""

        def measure(stream: Stream) -> Fixed:
            self._let_go()
            try:
                return self._open(replace(self._settings, white_balance=None, focus_dioptres=None)).measure()
            finally:
                self._let_go()

        return self._use(measure, OPEN_S)

    def fix_white_balance(self, gains: tuple[float, float]) -> None:
        """Red and blue, from the next photo on."""
        with self._lock:
            self._settings = replace(self._settings, white_balance=gains)
            self._bounded(self._let_go, CALL_S)

    def describe(self) -> str:
        stream, settings = self._use(lambda stream: stream), self._settings
        sensor, gains, dioptres = sensor_of(stream.model), settings.white_balance, settings.focus_dioptres
        view = f"{stream.hfov_deg:.1f} degrees wide"
        if not (sensor.hfov_deg or settings.hfov_deg):
            view += " (assumed, as the lens is unknown: run `lookback calibrate`, or set camera.hfov_deg)"
        colour = f"fixed at {gains[0]:g}, {gains[1]:g}" if gains else "automatic"
        if stream.can_focus:
            focus = "focus automatic" if dioptres is None else f"focus fixed at {dioptres:g} dioptres"
        else:
            focus = "no focus motor" + ("" if dioptres is None else ", so camera.focus_dioptres does nothing")
        width, height = stream.size
        return f"{sensor.name} ({stream.model}), {width}x{height}, {view}, white balance {colour}, {focus}"

    def _use(self, work: Callable[[Stream], T], extra_s: float = 0.0) -> T:
        with self._lock:
            self._closed = False
            return self._bounded(
                lambda: work(self._stream or self._open(self._settings)),
                CALL_S + extra_s + (0 if self._stream else OPEN_S),
            )

    def _bounded(self, work: Callable[[], T], limit_s: float) -> T:
        """In a thread that can be left behind, as libcamera can stick in the kernel. Never two at once."""
        if self._worker.is_alive():
            raise DeviceError(advice.STUCK)
        outcome: Future[T] = Future()

        def attempt() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:  # the library raises a dozen kinds
                message = str(error) if isinstance(error, DeviceError) else advice.for_failure(error)
                outcome.set_exception(DeviceError(message))
            if outcome.exception() or self._closed:
                self._let_go()

        self._worker = Thread(target=attempt, name="picamera2", daemon=True)
        self._worker.start()
        if not wait([outcome], limit_s).done:
            raise DeviceError(advice.STUCK)
        self._worker.join(CLOSE_S)
        return outcome.result()

    def _open(self, settings: CameraSettings) -> Stream:
        try:
            picamera2 = self._load()
        except Exception as error:  # a clash with numpy is a ValueError
            raise DeviceError(advice.for_import(error)) from error
        if not picamera2.Picamera2.global_camera_info():
            raise DeviceError(advice.no_camera())
        self._stream = stream = Stream(picamera2, settings)
        stream.configure()
        self.model, self.hfov_deg = stream.model, stream.hfov_deg
        return stream

    def _let_go(self) -> None:
        stream, self._stream = self._stream, None
        if stream:
            with suppress(Exception):  # what went wrong first is the thing to tell
                stream.close()
