"""Commands that get the work home on a USB stick."""

from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session
from store.errors import LookbackError
from store.names import counted


@click.group()
def stick() -> None:
    """Pair a USB stick, and copy the work to it."""


@stick.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@click.pass_obj
def pair(session: Session, folder: Path) -> None:
    """Trust a stick: it will get your photos, and its inbox will be imported.

    \b
    Example:
      lookback stick pair /media/lookback/sda1
    """
    from firmware.stick import pairing

    pairing.pair(session.store, folder)
    click.echo(f"Paired {folder}. `lookback stick copy` fills it.")


@stick.command()
@click.argument("folder", type=FOLDER, metavar="[DIR]", required=False)
@click.option("--all", "every", is_flag=True, help="Forget every stick, as when one is lost.")
@click.pass_obj
def unpair(session: Session, folder: Path | None, every: bool) -> None:
    """Stop trusting a stick. What is on it stays there.

    \b
    Example:
      lookback stick unpair --all
    """
    from firmware.stick import pairing

    if every == (folder is not None):
        raise click.UsageError("Give either DIR or --all.")
    forgotten = pairing.unpair(session.store, folder)
    if folder and not forgotten:
        raise LookbackError(f"{folder}: is not a paired stick")
    click.echo(f"Unpaired {counted(forgotten, 'stick')}.")


@stick.command()
@click.argument("folder", type=FOLDER, metavar="[DIR]", required=False)
@click.pass_obj
def copy(session: Session, folder: Path | None) -> None:
    """Copy new photos, tables and a bundle to a paired stick, and import its inbox.

    With no DIR, to each paired stick that is plugged in.

    \b
    Example:
      lookback stick copy
    """
    from firmware.stick import StickError, copy_home, is_paired, sticks

    folders = [folder] if folder else [each for each in sticks() if is_paired(session.store, each)]
    if not folders:
        strangers = "".join(f". To pair {each}: lookback stick pair {each}" for each in sticks())
        raise LookbackError(f"no paired stick is plugged in{strangers}")
    analyst = session.analyst(fetch=False)
    for each in folders:
        try:
            copied = copy_home(analyst, each, session.feedback)
        except StickError as error:
            session.feedback.fail(error)
        else:
            click.echo(f"{copied.folder}: {' '.join(copied.lines())}")


COMMANDS = [stick]
