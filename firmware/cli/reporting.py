"""Commands that make results for people to look at."""

from datetime import date
from importlib.util import find_spec
from pathlib import Path

import click

from firmware.cli.exporting import selection_of, selection_options
from firmware.cli.session import Session
from store.errors import LookbackError
from store.names import counted

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("file", type=FILE, default="report.html")
@selection_options
@click.option("--title", default="Field report", help="The page's heading.")
@click.option("--coordinates", is_flag=True, help="Say where places, fixed cameras and routes are.")
@click.option(
    "--trim",
    "trim_m",
    type=click.IntRange(0, 100_000),
    default=200,
    show_default=True,
    metavar="METRES",
    help="Show no route and no photo this near to where a route starts or ends.",
)
@click.pass_obj
def report(
    session: Session,
    file: Path,
    since: date | None,
    until: date | None,
    place: str | None,
    title: str,
    coordinates: bool,
    trim_m: int,
) -> None:
    """Write one page of results that opens offline, and is fit to forward.

    \b
    Example:
      lookback report autumn.html --since 2026-09-01 --title "North meadow"
    """
    from firmware.report import page
    from firmware.report.gathering import Options, gathered
    from store.mapped import few_pages_mapped

    page.check_path(file)
    selection = selection_of(session.store, since, until, place)
    with few_pages_mapped(session.store):
        said = gathered(session.analyst(), selection, Options(title, coordinates, trim_m))
    page.write(said, file)
    if not (frames := said["frames"]):
        session.feedback.warn(f"{session.store_folder}: has no frames to report on")
    if said["counts"]["none_shown"] and said["lessons"]:
        session.feedback.warn(
            "it shows no labelled photo, as any of them may be from near your door. `--trim 0` shows them"
        )
    click.echo(f"Reported on {counted(frames, 'frame')} in {file} ({file.stat().st_size / 1e6:.1f} MB).")


@click.command()
@click.argument("out", type=FILE, metavar="OUT.mp4")
@selection_options
@click.option("--view", metavar="NAME", help="Which view of the place, if it has several.")
@click.option("--station", metavar="NAME", help="Which fixed camera, if there are several.")
@click.option("--daily", is_flag=True, help="One frame a day: the middle one.")
@click.option("--fps", type=click.IntRange(1, 60), help="Frames a second. By default, to last about 20 s.")
@click.pass_obj
def timelapse(
    session: Session,
    out: Path,
    since: date | None,
    until: date | None,
    place: str | None,
    view: str | None,
    station: str | None,
    daily: bool,
    fps: int | None,
) -> None:
    """Write a video of a place's visits or a fixed camera's frames, each laid on the first.

    \b
    Examples:
      lookback timelapse meadow.mp4 --place "North meadow" --view north
      lookback timelapse season.mp4 --station oak --daily
    """
    if find_spec("av") is None:
        raise LookbackError("a time-lapse needs PyAV. In Lookback's folder, run: pip install '.[video]'")
    from firmware.drawing import timelapse as filming
    from firmware.frames.selecting import Frames
    from firmware.frames.stills import Still, middays
    from firmware.season.stations import station_named, stations

    if (place is not None and station is not None) or (view is not None and place is None):
        raise click.UsageError("give either --place, perhaps with --view, or --station")
    filming.check_path(out)
    selection, analyst = selection_of(session.store, since, until, place), session.analyst()
    if selection.place:
        found = filming.of_view(Frames(analyst, selection), selection.place, view)
    elif station is None and not stations(session.store):
        raise LookbackError(f"{session.store_folder}: has no fixed camera; name a place with --place")
    else:
        camera = station_named(session.store, station)
        found = filming.of_station(Frames(analyst, selection), camera)
    stills = [each for each in found if isinstance(each, Still)]
    if daily:
        found = [*found, *("with no trusted time" for each in stills if not each.time)]
        stills = middays(stills)
    left_out = f". Left out: {why}" if (why := filming.reasons(found)) else ""
    if len(stills) < 2:
        raise LookbackError(f"a time-lapse needs 2 photos, and this has {len(stills)}{left_out}")
    written = filming.write(analyst.engine, stills, out, fps)
    click.echo(f"Wrote {counted(written, 'frame')} to {out}{left_out}.")


COMMANDS = [report, timelapse]
