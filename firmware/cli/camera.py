"""Commands for the camera."""

from contextlib import closing

import click

from firmware.cli.session import Session


@click.group()
def camera() -> None:
    """Set the camera up."""


@camera.command()
@click.pass_obj
def fix(session: Session) -> None:
    """Measure white balance and focus, and keep them from now on.

    Aim at a usual scene in usual light, with the service stopped. `lookback settings set
    camera.white_balance`, with no value, makes that automatic again; likewise camera.focus_dioptres.

    \b
    Example:
      lookback camera fix
    """
    from firmware.daemon.rigging import board_named, camera_of
    from firmware.settings_file import change

    with closing(camera_of(board_named(session.board_name), session.settings)) as device:
        gains, dioptres = device.measure_fixed()
    if gains is None and dioptres is None:
        raise click.ClickException("This camera has no white balance or focus to fix.")
    change(
        session.settings_file,
        {"camera.white_balance": list(gains) if gains else None, "camera.focus_dioptres": dioptres},
    )
    if gains:
        click.echo(f"White balance is fixed at red {gains[0]:g}, blue {gains[1]:g}.")
    if dioptres is not None:
        click.echo(f"Focus is fixed at {dioptres:g} dioptres.")


COMMANDS = [camera]
