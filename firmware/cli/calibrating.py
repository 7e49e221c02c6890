"""The command that calibrates this device's sensors."""

import sys

import click

from firmware.cli.session import Session
from store.records import DEVICE

STEPS = ("gyro", "accelerometer", "compass", "camera")


@click.command()
@click.argument("steps", nargs=-1, type=click.Choice(STEPS, case_sensitive=False), metavar="[STEP]...")
@click.option("--show", is_flag=True, help="Print what is known, and change nothing.")
@click.pass_obj
def calibrate(session: Session, steps: tuple[str, ...], show: bool) -> None:
    """Calibrate the sensors, and find how the IMU sits on the camera.

    Do it with the device fully assembled. Each step tells you how to move it, and ends by itself.
    The steps are gyro, accelerometer, compass and camera; by default, all. Finished steps are kept.

    \b
    Examples:
      lookback calibrate
      lookback calibrate compass
      lookback calibrate --show
    """
    from firmware.daemon.calibrating import CalibrationError, NoCompassError, prompts, steps_for, summary
    from firmware.daemon.device import running

    if show:  # from the store alone, so that it works while the daemon has the camera
        known = [
            "\n  ".join([fact.key, *(summary(fact.value, step) for step in steps or STEPS)])
            for fact in session.store.facts.all(DEVICE)
        ]
        click.echo("\n".join(known) or "Nothing is calibrated yet. Run `lookback calibrate`.")
        return
    session.stop_on_signals()
    stop, clear = session.feedback.stop, "\r\x1b[K" if sys.stderr.isatty() else ""
    with running(session.store.facts, session.rig(), session.settings.site, stop) as device:
        for step in steps_for(device, steps):
            said, progress = "", 0.0
            try:
                for text, progress in prompts(device, step, stop):
                    if progress < 1 and (clear or text != said):
                        click.echo(f"{clear}{step} {progress:4.0%}  {text}", err=True, nl=not clear)
                    said = text
            except CalibrationError as error:
                if isinstance(error, NoCompassError) and not steps:
                    click.echo(f"{clear}{error}, so it is skipped", err=True)
                else:
                    session.feedback.fail(error)
                continue
            click.echo(clear, err=True, nl=False)
            if progress < 1:
                raise CalibrationError(f"{step}: stopped. The steps that finished are kept")
            click.echo(summary(device.calibrated, step))


COMMANDS = [calibrate]
