"""From the settings to this device's parts."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from drivers.board import Board
from drivers.devices import Rig
from drivers.pi.camera import CameraSettings, PiCamera
from drivers.pi.eink import BUSY, DATA, POWER, RESET, EinkScreen
from drivers.pi.gps import Gpsd
from drivers.pi.imu import PiImu
from drivers.pi.keys import GpioKeys
from drivers.pi.led import GpioLed
from firmware.settings import Settings

I2C_PINS, SPI_PINS = (2, 3), (7, 8, 9, 10, 11)


def board_named(name: str) -> Board:
    if name == "fake":
        from drivers.fakes.board import Fakes

        return Fakes().board
    return Board()


def camera_of(board: Board, settings: Settings) -> PiCamera:
    return PiCamera(board.picamera2, CameraSettings(**vars(settings.camera)))


def imu_of(board: Board, settings: Settings) -> PiImu:
    imu = settings.imu
    return PiImu(lambda: board.i2c(imu.bus), board.clock, imu.address, imu.rate_hz, imu.compass_axes)


def keys_of(board: Board, settings: Settings) -> GpioKeys:
    return GpioKeys(board.gpio, settings.keys.pins)


def screen_of(board: Board, settings: Settings) -> EinkScreen:
    return EinkScreen(board.gpio, board.spi)


def gps_of(board: Board, settings: Settings) -> Gpsd:
    return Gpsd(lambda: board.gpsd(settings.gps.port))


def led_of(board: Board, settings: Settings, pin: int) -> GpioLed:
    taken = dict.fromkeys(I2C_PINS, "the I2C bus")
    if settings.screen.enabled:
        taken |= dict.fromkeys((RESET, DATA, BUSY, POWER, *SPI_PINS), "the screen")
    if settings.keys.enabled:
        taken |= dict.fromkeys(settings.keys.pins, "a key")
    return GpioLed(board.gpio, pin, taken)


def device_id(board: Board, camera: PiCamera) -> str:
    return f"{board.serial()} {camera.model}"


@contextmanager
def rig_of(board: Board, settings: Settings) -> Iterator[Rig]:
    """The camera is opened first: only one process can have it, which keeps a second off the other parts."""
    with ExitStack() as parts:
        own = parts.enter_context
        camera = own(closing(camera_of(board, settings)))
        camera.open()
        led_pin = settings.headless.led_pin
        yield Rig(
            board.clock,
            camera,
            own(closing(imu_of(board, settings))) if settings.imu.enabled else None,
            camera.hfov_deg,
            camera_from_imu=None,
            device_id=device_id(board, camera),
            gps=own(closing(gps_of(board, settings))) if settings.gps.enabled else None,
            keys=own(closing(keys_of(board, settings))) if settings.keys.enabled else None,
            screen=own(closing(screen_of(board, settings))) if settings.screen.enabled else None,
            system=board.system,
            led=None if led_pin is None else own(closing(led_of(board, settings, led_pin))),
        )
