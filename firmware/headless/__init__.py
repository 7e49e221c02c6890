from firmware.daemon import Daemon, every, on_schedule


def run(daemon: Daemon) -> None:
    on_schedule(every(daemon.settings.headless.interval_s, daemon.rig.clock), daemon.mode_ended)(daemon)
