"""Commands for walks and rides."""

import re
from datetime import datetime, tzinfo
from pathlib import Path

import click

from firmware.cli.naming import classes
from firmware.cli.session import Session
from store.errors import LookbackError
from store.names import counted
from store.records import CLASS, GREEN, RIG
from store.register import Register

UNITS_S = (86_400, 3600, 60, 1)
LONGEST_OFFSET_S = 100 * 365 * 86_400
OFFSETS = (
    r"(?:(\d+)d)?(\d+):([0-5]\d):([0-5]\d(?:\.\d+)?)",
    r"(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m(?:in)?)?(?:(\d+(?:\.\d+)?)s?)?",
)


def add_role_command(name: str, role: str, purpose: str, example: str) -> None:
    @classes.command(name, help=f"{purpose}\n\n\b\nExample:\n  lookback classes {name} {example}")
    @click.argument("names", nargs=-1, metavar="[NAME]...")
    @click.option("--no", "unmark", is_flag=True, help="Take the mark off.")
    @click.pass_obj
    def command(session: Session, names: tuple[str, ...], unmark: bool) -> None:
        from firmware.teaching.naming import existing
        from firmware.teaching.roles import classes_in, mark

        facts = session.store.facts
        if names:
            mark(facts, role, [existing(Register(facts, CLASS), each) for each in names], not unmark)
        click.echo(f"{name.capitalize()}: {', '.join(classes_in(facts, role).values()) or 'nothing'}.")


add_role_command(
    "green",
    GREEN,
    "Mark the classes that make up the green view. Usual names, such as tree and grass, are marked already.",
    "bracken heather",
)
add_role_command(
    "rig",
    RIG,
    'Mark classes that ride with the camera, and so are no part of the view. "handlebar" is one already.',
    "basket",
)


def offset_s(text: str) -> float:
    typed = text.lower().replace("\N{MINUS SIGN}", "-").replace(",", ".").strip()
    size = re.sub(r"(?<=[a-z]) +| +(?=[a-z])", "", re.sub(r"^[+-] *", "", typed))
    found = next(filter(None, (re.fullmatch(each, size) for each in OFFSETS)), None)
    if not size or not found or re.search(r"[dh][\d.]+$", size):  # "1h30" does not mean 30 seconds
        raise ValueError(f'"{text}" is not like 90s, -2h30m, 3d4h or -1:30:00')
    seconds = sum(float(count or 0) * unit for count, unit in zip(found.groups(), UNITS_S, strict=True))
    if seconds > LONGEST_OFFSET_S:
        raise ValueError("the limit is 100 years")
    return -seconds if typed.startswith("-") else seconds


def time_zone(text: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    typed = text.strip().lower().replace("\N{MINUS SIGN}", "-")
    if found := re.fullmatch(r"(?:utc|gmt)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", typed):
        zone = datetime.strptime(f"{found[1]}{found[2]:0>2}{found[3] or '00'}", "%z").tzinfo
        assert zone
        return zone
    for name in available_timezones() - {"localtime"}:
        if name.lower() == typed.replace(" ", "_"):
            return ZoneInfo(name)
    raise ValueError(f'"{text}" is not a name such as Europe/Zurich, or an offset such as +02:00')


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@click.option(
    "--offset", type=offset_s, metavar="TIME", help="Add this to a clock that was wrong: 90s, -2h30m, 3d."
)
@click.option(
    "--time-zone", "zone", type=time_zone, metavar="ZONE", help="Of imported photos that name none."
)
@click.option("--clock", metavar="NAME", help="The clock that was wrong, if the offset fits several.")
@click.pass_obj
def gpx(
    session: Session, files: tuple[Path, ...], offset: float | None, zone: tzinfo | None, clock: str | None
) -> None:
    """Give frames their positions from GPX tracks.

    A frame with a position of its own keeps it. `lookback undo` takes it all back.

    \b
    Examples:
      lookback gpx ride.gpx
      lookback gpx ride.gpx --offset 2d3h15m
      lookback gpx walk.gpx --time-zone Europe/Zurich
    """
    from firmware.frames.geotagging import geotag, span
    from store.formats.gpx import Track, read_gpx

    if clock and offset is None:
        raise click.UsageError("--clock needs --offset.")
    stretches = []
    for file in files:
        with session.feedback.one_file():
            stretches += read_gpx(file)
    if not stretches:
        return
    track = Track(stretches)
    outcome = geotag(session.store, track, offset, zone, clock)
    click.echo(f"Placed {counted(outcome.placed, 'frame')}.")
    if outcome.mended:
        click.echo(f"Mended the times of that boot's {counted(outcome.mended, 'frame')}.")
    if outcome.cleared:
        click.echo(f"Took back the position of {counted(outcome.cleared, 'frame')}, whose time has changed.")
    for reason, number in outcome.passed.items():
        click.echo(f"Passed over {counted(number, 'frame')} {reason}.")
    if not outcome.placed:
        raise LookbackError(f"no frame was placed. The track runs {span(track)}")


COMMANDS = [gpx]
