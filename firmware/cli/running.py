"""Commands that run the daemon, or a part of it."""

import sys
from functools import partial
from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session
from store.names import counted

SIMULATED_INTERVAL_S = 1.0


@click.command()
@click.option(
    "--replay", type=click.Path(path_type=Path), metavar="DIR", help="Play a recording, as fast as can be."
)
@click.option("--simulate", is_flag=True, help="Walk round a simulated world until stopped.")
@click.option("--once", is_flag=True, help="Take one photo as a mounted camera, and exit or halt.")
@click.option(
    "--inbox",
    type=FOLDER,
    metavar="DIR",
    help="Import what arrives in this folder. The settings may name one too.",
)
@click.option(
    "--outbox",
    type=FOLDER,
    metavar="DIR",
    help='For status, receipts and photos to annotate. Else "outbox" beside the inbox.',
)
@click.pass_obj
def run(
    session: Session, replay: Path | None, simulate: bool, once: bool, inbox: Path | None, outbox: Path | None
) -> None:
    """Run the daemon: capture, store, label and place frames.

    SIGTERM or Ctrl-C ends it cleanly. A replay that is run again takes up where it stopped.
    In the mounted mode, its frames are those of the fixed camera that the settings name.

    \b
    Examples:
      lookback run
      lookback run --once
      lookback run --replay monday/
      lookback run --inbox ~/Sync/inbox
      lookback --store /tmp/trial run --simulate
    """
    if replay and simulate:
        raise click.UsageError("Give --replay DIR or --simulate, not both.")
    if once and replay:
        raise click.UsageError("--once takes a new photo, so it does not go with --replay.")
    session.stop_on_signals()
    settings = session.settings

    from firmware.daemon.recovering import in_sole_charge
    from firmware.daemon.running import Daemon, every, on_schedule
    from firmware.inbox.service import synced_folders
    from firmware.stick.service import copy_by_itself

    folders = synced_folders(settings.sync, session.settings_file, inbox, outbox)
    if outbox and not folders:
        raise click.UsageError("--outbox needs an inbox: give --inbox DIR.")
    ended_well = click.get_current_context().with_resource(in_sole_charge(session.store_folder))
    whose = ""
    if replay:
        from firmware.daemon import replaying
        from store.formats.recording import read_recording

        recording = read_recording(replay, session.feedback.fail)
        rig, schedule = replaying.replay(recording, session.feedback)
        mode = on_schedule(schedule)
        if settings.capture.mode == "mounted":
            from firmware.mounted import replayed

            mode, whose = replayed(mode, recording), f' of the fixed camera "{settings.site.name}"'
    elif simulate:
        from drivers.clock import SystemClock
        from drivers.simulated import World, simulated_rig, tour

        rig = simulated_rig(World(), tour(), SystemClock())
        mode = on_schedule(every(SIMULATED_INTERVAL_S, rig.clock))
    else:
        from firmware.daemon.modes import by_settings
        from firmware.daemon.rigging import board_named, rig_of

        own = click.get_current_context().with_resource
        rig, mode = own(rig_of(board_named(session.board_name), settings)), by_settings
    if once:
        from firmware import mounted

        mode = mounted.once
    # A live daemon never waits on the network.
    daemon = Daemon(session.analyst(fetch=not rig.clock.live), rig, settings, session.settings_file)
    if folders and replay:
        mode = folders.before(mode)
    daemon.run(mode, stick=partial(copy_by_itself, synced=folders), **(folders.services() if folders else {}))
    if not session.store.facts.index.damage:
        ended_well()
    click.echo(f"Stored {counted(daemon.capture.stored, 'new frame')}{whose}.")
    faults = daemon.device.faults.now()
    if once and not daemon.capture.stored:
        raise click.ClickException(f"No photo: {faults.get('space') or faults.get('camera') or 'stopped'}")
    if once and "halt" in faults:
        raise click.ClickException(f"The board stays on: {faults['halt']}")
    if replay and session.feedback.stop.is_set():
        session.feedback.warn(f"{replay}: stopped before the end. Run it again to go on")


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.pass_obj
def orient(session: Session, file: Path) -> None:
    """Run the attitude filter over an imu.csv.

    Prints t,qw,qx,qy,qz: the quaternion from sensor axes to east, north and up.

    \b
    Example:
      lookback orient monday/imu.csv > attitude.csv
    """
    from store.formats.imu import read_imu
    from vision.attitude import AttitudeFilter

    attitude, header = AttitudeFilter(), "t,qw,qx,qy,qz\n"
    for samples in read_imu(file, session.feedback.fail, session.feedback.warn):
        rows = zip(samples[:, 0].tolist(), attitude.update(samples)[:, :4].tolist(), strict=True)
        sys.stdout.write(
            header + "".join(f"{t},{w:.7f},{x:.7f},{y:.7f},{z:.7f}\n" for t, (w, x, y, z) in rows)
        )
        header = ""


@click.command()
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="lookback-demo.png",
    show_default=True,
    help="The picture to leave.",
)
@click.pass_obj
def demo(session: Session, out: Path) -> None:
    """See it all work, in a simulated world.

    It uses a store of its own, and leaves yours alone.

    \b
    Example:
      lookback demo
    """
    import tempfile

    from firmware.demo import tell_story

    with tempfile.TemporaryDirectory() as scratch:
        session.store_folder = Path(scratch)
        with session.store:
            picture = tell_story(session.analyst(), click.echo)
    out.parent.mkdir(parents=True, exist_ok=True)
    picture.save(out, "PNG")
    click.echo(f"The picture is {out}.")


COMMANDS = [run, orient, demo]
