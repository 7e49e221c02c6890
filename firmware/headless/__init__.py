"""The logger for a walk or a ride. It needs no screen."""

from threading import Event

from firmware.daemon.running import Daemon
from firmware.headless import blinking, journal, shooting


def run(daemon: Daemon) -> None:
    ended, marked = daemon.mode_ended, Event()
    news = journal.Journal(daemon, marked)  # before the first photo, so that it misses none
    daemon.workers.start("journal", lambda: news.run(ended))
    if led := daemon.rig.led:
        daemon.workers.start("LED", lambda: blinking.run(daemon, led, marked, ended))
    shooting.run(daemon, ended)
