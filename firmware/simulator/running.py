"""The real daemon on a simulated handheld, with a web page to hold it by."""

import time
from collections.abc import Callable
from pathlib import Path
from threading import Event

from drivers.simulated import SITES, Panorama, Stance, World
from drivers.simulated.handheld import Handheld
from firmware.analysis.analyst import Analyst
from firmware.daemon.modes import by_settings
from firmware.daemon.running import Daemon
from firmware.handheld.ui import Ui
from firmware.settings_file import load
from firmware.simulator.controls import Controls
from firmware.simulator.server import serving
from store.errors import BadFileError
from store.formats.photo import decode, read_jpeg

PANORAMA_PIXELS = 4096 * 2048  # more is finer than the simulated camera can see
LOOK_S = 0.25
LAST_LOOK_S = 0.5  # for the page to fetch the last picture


def read_panorama(path: Path) -> Panorama:
    image, (width, height) = decode(read_jpeg(path), PANORAMA_PIXELS, path)
    try:
        return Panorama(image)
    except ValueError as error:
        cause = f"is {width}x{height}, and a 360-degree photo is twice as wide as it is high"
        raise BadFileError(path, cause) from error


def simulate(
    analyst: Analyst, settings_file: Path, panorama: Panorama | None, port: int, tell: Callable[[str], None]
) -> None:
    """Until a stop or a halt. `tell` is given the page's address."""
    sites = {"Start": Stance(0, 0)} if panorama else SITES
    device = Handheld(panorama or World(), next(iter(sites.values())))
    daemon = Daemon(analyst, device.rig, load(settings_file), settings_file)
    ui = Ui(daemon)
    controls = Controls(device, ui, sites)

    def power(daemon: Daemon, done: Event) -> None:
        while not done.wait(LOOK_S):
            if device.system.halted:
                daemon.stop.set()

    with serving(port, controls.files, controls.actions) as address:
        tell(address)
        daemon.run(lambda _: by_settings(daemon, ui), power=power)
        time.sleep(LAST_LOOK_S)
