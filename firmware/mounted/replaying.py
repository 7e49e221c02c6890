"""A recording as a fixed camera's frames."""

from functools import partial
from statistics import median_low

from firmware.daemon.running import Daemon, Mode
from firmware.mounted.watch import station_of
from firmware.season import shifts
from firmware.season.stations import known_station, note_station
from store.formats.recording import Recording


def replayed(mode: Mode, recording: Recording) -> Mode:
    """A recording does not tell its white balance, so no frame is marked `auto_balance`."""

    def run(daemon: Daemon) -> None:
        site, fixes = daemon.settings.site, recording.positions.values()
        position = site.position or known_station(daemon.store, site.name).get("position")
        position = position or (median_low(fixes) if fixes else None)
        note_station(daemon.store, station_of(site, position, recording.start.timestamp()))
        daemon.capture.extra = {"station": site.name}
        mode(daemon)
        daemon.after_analysis("season", partial(shifts.track, daemon.analyst, site.name))

    return run
