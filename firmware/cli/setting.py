"""Commands that change the settings and the clock."""

import json
import re
import tomllib
from dataclasses import asdict
from datetime import UTC, datetime

import click

from firmware.cli.session import Session


@click.group()
def settings() -> None:
    """Show and change the settings."""


@settings.command()
@click.pass_obj
def show(session: Session) -> None:
    """Check the settings file, and print what is in force.

    \b
    Example:
      lookback settings show
    """
    click.echo(f"# {session.settings_file}")
    for section, values in asdict(session.settings).items():
        for key, value in values.items():
            click.echo(f"{section}.{key} {'is not set' if value is None else f'= {json.dumps(value)}'}")


@settings.command("set", context_settings={"ignore_unknown_options": True})
@click.argument("name", metavar="SECTION.KEY")
@click.argument("words", nargs=-1, metavar="[VALUE]...")
@click.pass_obj
def set_(session: Session, name: str, words: tuple[str, ...]) -> None:
    """Change one setting; with no value, go back to its default.

    \b
    Examples:
      lookback settings set site.position -33.86 151.21
      lookback settings set camera.size full
    """
    from firmware.settings_file import change

    if len(words) == 1 and re.fullmatch(r"[-+\d.]+(,? +[-+\d.]+)+", words[0]):  # as pasted from a map
        words = tuple(words[0].split())
    values = [_value(word.rstrip(",") if len(words) > 1 else word) for word in words]
    change(session.settings_file, {name: values if len(values) > 1 else next(iter(values), None)})
    click.echo("Set. A running daemon takes it up after `systemctl restart lookback`.")


def _value(word: str) -> object:
    try:
        value = tomllib.loads(f"value = {word}")["value"]
    except tomllib.TOMLDecodeError:
        return word
    return value if isinstance(value, bool | int | float | list | str) else word


@click.command()
@click.argument("words", nargs=-1, metavar="[TIME]")
@click.pass_obj
def clock(session: Session, words: tuple[str, ...]) -> None:
    """Show the time and whether it is trusted, or set it.

    TIME is ISO 8601 with its offset from UTC. Setting it also mends the frames taken since the device booted.
    Setting it back turns network time off; `timedatectl set-ntp true` turns it on again.

    \b
    Example:
      lookback clock 2027-06-21 14:30+02:00
    """
    from firmware.daemon.rigging import board_named
    from firmware.frames.timekeeping import YEARS, now, set_clock

    board, facts = board_named(session.board_name), session.store.facts
    if words:
        try:
            time = datetime.fromisoformat(" ".join(words).upper())
        except ValueError:
            time = datetime.min
        if time.tzinfo is None or time.year not in YEARS:
            raise click.UsageError(
                "Give the date, the time and its offset from UTC, as in 2027-06-21 14:30+02:00"
            )
        set_clock(facts, board.clock, board.system, time.timestamp())
    moment = now(facts, board.clock)
    text = datetime.fromtimestamp(moment["utc_s"], UTC).isoformat(timespec="seconds")
    click.echo(f"{text}, {'trusted' if moment['trusted'] else 'not trusted: set it, or fit an RTC or a GPS'}")


COMMANDS = [settings, clock]
