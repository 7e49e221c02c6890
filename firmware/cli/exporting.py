"""The command that writes results for other tools, and the options that choose frames."""

from collections.abc import Callable
from contextlib import nullcontext
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from firmware.cli.session import FOLDER, Session
from store.errors import LookbackError
from store.names import counted
from store.records import FRAME, LESSON, PLACE
from store.register import Register
from store.store import Store

if TYPE_CHECKING:
    from firmware.frames.selecting import Selection

F = TypeVar("F", bound=Callable[..., Any])
DAY = click.DateTime(["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d %B %Y", "%d %b %Y"])


def selection_options(command: F) -> F:
    """Gives a command `since`, `until` and `place`, for `selection_of`."""
    for option in (
        click.option("--place", metavar="NAME", help="Only the frames at this place."),
        click.option("--until", type=DAY, metavar="YYYY-MM-DD", help="The last day to include."),
        click.option("--since", type=DAY, metavar="YYYY-MM-DD", help="The first day to include."),
    ):
        command = option(command)
    return command


def selection_of(store: Store, since: date | None, until: date | None, place: str | None) -> "Selection":
    from firmware.frames.selecting import Selection
    from firmware.teaching.naming import existing

    since, until = (day.date() if isinstance(day, datetime) else day for day in (since, until))
    if since and until and since > until:
        raise LookbackError(f"--since {since} is after --until {until}")
    return Selection(since, until, None if place is None else existing(Register(store.facts, PLACE), place))


@click.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@selection_options
@click.option("--photos", is_flag=True, help="Also the photos, with time, position and bearing in EXIF.")
@click.option("--labels", is_flag=True, help="Also a label map of each photo.")
@click.option("--compare", is_flag=True, help="Also the visits' cover over the area that they all show.")
@click.option("--canopeo", is_flag=True, help="Also Canopeo's green cover, for downward photos.")
@click.option("--revision", metavar="NAME", help="Use the teaching of an earlier export, which names it.")
@click.pass_obj
def export(
    session: Session,
    /,
    folder: Path,
    since: date | None,
    until: date | None,
    place: str | None,
    revision: str | None,
    **extras: bool,
) -> None:
    """Write the results as CSV, GeoJSON and GPX.

    Stale results are brought up to date first. Run again, it brings the folder up to date: what an
    earlier export wrote and this one does not is removed. Your own files stay.

    \b
    Examples:
      lookback export results/
      lookback export barn/ --place "Old barn" --since 2026-04-01 --photos --compare
    """
    from firmware.exporting import Extras, bring_up_to_date, holds_frames
    from firmware.upkeep.revisions import at_revision

    if not session.store.facts.log.size() and holds_frames(folder):  # most likely a mistyped --store
        raise LookbackError(
            f"{session.store_folder}: is a new, empty store, so the export in {folder} is kept"
        )
    today = session.analyst()
    with nullcontext(today) if revision is None else at_revision(today, revision) as analyst:
        store = analyst.engine.store
        done = bring_up_to_date(analyst, selection_of(store, since, until, place), folder, Extras(**extras))
        if not store.facts.count(FRAME):
            session.feedback.warn(f"{session.store_folder}: has no frames yet, so the tables are empty")
        elif not done.frames:
            session.feedback.warn("no frame is of those days and that place, so the tables are empty")
        elif not store.facts.count(LESSON):
            session.feedback.warn(f"{session.store_folder}: has no lessons yet, so all cover is unknown")
    click.echo(f"Exported {counted(done.frames, 'frame')} to {folder}.")
    removed = f"; {counted(done.removed, 'file')} of an earlier export removed" if done.removed else ""
    click.echo(f"Revision {done.revision}{removed}.")
    for note in done.notes:
        click.echo(note, err=True)


COMMANDS = [export]
