"""Commands that change the settings and the clock."""

import json
import tomllib
from contextlib import suppress
from dataclasses import Field, asdict
from datetime import UTC, datetime
from typing import Any

import click

from firmware.cli.session import Session

SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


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
            shown = "is not set" if value is None else f"= {json.dumps(value, ensure_ascii=False)}"
            click.echo(f"{section}.{key} {shown}")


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
    from firmware.settings_file import change, key_named

    key = key_named(session.settings_file, name)
    change(session.settings_file, {name: _typed(key, " ".join(words)) if words else None})
    click.echo("Set. A running daemon takes it up after `systemctl restart lookback`.")


def _typed(key: Field[Any], text: str) -> object:
    """What was meant for this key. Anything else stays text, for the file's own checks to explain."""
    from store.formats import positions

    if key.type is str:
        return text
    if key.type is bool:
        return SWITCH.get(text.lower(), text)
    if key.name == "position":
        with suppress(ValueError):
            return positions.from_one(text)
    words = [text] if text.startswith("[") else text.replace(", ", " ").split()
    return _value(words[0]) if len(words) == 1 else [*map(_value, words)]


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
