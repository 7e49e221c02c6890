"""Commands that look after a fixed camera's regions."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from firmware.cli.session import Session, json_option
from store.errors import LookbackError
from store.fact import Fact
from store.names import counted, fold
from store.records import FRAME

if TYPE_CHECKING:
    from firmware.season.series import Series

station_option = click.option("--station", metavar="NAME", help="Which fixed camera, if there are several.")


@click.group()
def regions() -> None:
    """List, draw, freeze, remove and show the regions whose greenness is followed."""


def _station(session: Session, name: str | None) -> str:
    from firmware.season.stations import station_named

    return station_named(session.store, name)["name"]


def station_frame(session: Session, target: str, station: str | None = None) -> Fact:
    from firmware.frames.finding import find_shot

    frame = session.store.facts.get(FRAME, find_shot(session.store, target, keep=False)[0])
    if frame is None or "station" not in frame.value:
        raise LookbackError(f"{target}: is not a frame from a fixed camera")
    if station and fold(station) != fold(frame.value["station"]):
        raise LookbackError(f'{target}: is from "{frame.value["station"]}", not "{station}"')
    return frame


@regions.command("list")
@station_option
@click.option("--dates", is_flag=True, help="Measure every frame, and add the dates of each rise and fall.")
@json_option
@click.pass_obj
def list_regions(session: Session, station: str | None, dates: bool, as_json: bool) -> None:
    """List the regions, each with its share of the picture.

    \b
    Example:
      lookback regions list --dates
    """
    from firmware.season import series, shifts
    from firmware.season.regions import regions as regions_of

    name, analyst = _station(session, station), session.analyst()
    track = shifts.track(analyst, name)
    summary = series.summary_of(analyst, name, track) if dates else None
    rows = []
    for region in regions_of(analyst, name, track):
        masks = (region.mask_for(frame_id, (640, 480)) for _, frame_id in region.spans)
        shares = [float(mask.mean()) for mask in masks if mask is not None]
        share = round(shares[-1], 4) if shares else 0
        row: dict[str, object] = {
            "name": region.name,
            "kind": region.kind,
            "share": share,
            "masks": len(shares),
        }
        line = f"{region.name}: {region.kind}, {share:.1%} of the picture, {counted(len(shares), 'mask')}"
        if summary:
            every = summary.series.get(region.name, [])
            for which in ("up", "down"):
                main = series.main_transition(every, is_rising=which == "up")
                row[f"green_{which}"] = day = main and date.fromordinal(main.crossings[50].day).isoformat()
                line += f", green-{which} {day or 'not known'}"
            row |= {"series": list(map(_series_json, every)), "left_out": summary.left_out.of(region.name)}
            line = "\n  ".join([line, *_series_lines(every)])
        rows.append(row)
        if not as_json:
            click.echo(line)
    if as_json:
        click.echo(json.dumps(rows))
    elif not rows:
        click.echo("No regions yet. Teach a class, or use `lookback regions draw`.", err=True)
    for sentence in summary.left_out.sentences() if summary else ():
        click.echo(sentence, err=True)


def _series_json(series: "Series") -> dict[str, object]:
    from firmware.season.dates import COLUMNS, row_of

    return {
        "series": series.number,
        "scene": series.scene,
        "first": series.first.isoformat(),
        "last": series.last.isoformat(),
        "days": len(series.gcc),
        "transitions": [dict(zip(COLUMNS, row_of(each), strict=True)) for each in series.transitions],
    }


def _series_lines(every: Sequence["Series"]) -> Iterator[str]:
    from firmware.season.dates import in_words

    if not every:
        yield "no frame has a usable value"
    for series in every:
        yield f"{series}: {counted(len(series.gcc), 'day')}"
        yield from (f"  {in_words(each)}" for each in series.transitions)


@regions.command()
@click.argument("name")
@click.argument("file", type=click.Path(path_type=Path), metavar="MASK_OR_LABELME")
@click.option("--on", "target", required=True, metavar="FRAME", help="The frame's id, or its photo.")
@click.option(
    "--inside",
    type=click.Choice(["white", "black"], case_sensitive=False),
    help="The colour of the region in a mask. In a PNG it is white by default.",
)
@click.option("--from-then-on", is_flag=True, help="Leave earlier frames with the mask that they have.")
@click.pass_obj
def draw(
    session: Session, name: str, file: Path, target: str, inside: str | None, from_then_on: bool
) -> None:
    """Add a region that you drew on one frame. It moves with the view.

    \b
    Example:
      lookback regions draw "Old oak" oak.json --on june.jpg
    """
    from firmware.frames.selecting import when
    from firmware.season.regions import draw_region, drawings
    from store.formats.photo import decode
    from store.formats.region_file import read_region

    store, frame = session.store, station_frame(session, target)
    station = _station(session, frame.value["station"])
    mask = read_region(file, name, decode(store.photos.get(frame.value["photo"]), 1)[1], inside)
    # A mask for all time would lie under the dated ones, and change nothing.
    is_dated = any("since" in each.value for each in drawings(store, station).get(fold(name), []))
    since = when(store, frame) if from_then_on or is_dated else None
    if draw_region(store, station, name, mask, frame, since, again=True):
        start = f", from {since:%Y-%m-%d} on" if since else ""
        click.echo(f'"{name}" is {mask.mean():.1%} of the picture{start}. `lookback undo` takes it back.')
    else:
        click.echo(f'"{name}" already has this mask.')


@regions.command()
@click.argument("targets", nargs=-1, metavar="FRAME...")
@click.option("--auto", is_flag=True, help="Let Lookback choose the frames again.")
@station_option
@click.pass_obj
def freeze(session: Session, targets: tuple[str, ...], auto: bool, station: str | None) -> None:
    """Choose the frames that the regions by class are made from.

    \b
    Example:
      lookback regions freeze june-3.jpg june-5.jpg june-8.jpg
    """
    from firmware.season import regions as season
    from store.needs import is_pruned

    if bool(targets) == auto:
        raise click.UsageError("give some frames, or --auto")
    name = _station(
        session, station or (None if auto else station_frame(session, targets[0]).value["station"])
    )
    frames = [station_frame(session, target, name) for target in targets]
    for target, frame in zip(targets, frames, strict=True):
        if is_pruned(session.store.facts, frame):
            raise LookbackError(f"{target}: its photo was pruned")
    season.freeze(session.store, name, frames)
    source = "frames that Lookback chooses" if auto else counted(len({each.key for each in frames}), "frame")
    click.echo(f"Regions by class now come from {source}.")


@regions.command()
@click.argument("name")
@station_option
@click.pass_obj
def remove(session: Session, name: str, station: str | None) -> None:
    """Remove a drawn region, with all its masks.

    \b
    Example:
      lookback regions remove "Old oak"
    """
    from firmware.season.regions import remove_region

    remove_region(session.store, _station(session, station), name)
    click.echo(f'Removed "{name}". `lookback undo` brings it back.')


@regions.command()
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), metavar="PICTURE", help="A PNG."
)
@click.option("--on", "target", metavar="FRAME", help="By default, the latest clear frame.")
@station_option
@click.pass_obj
def show(session: Session, out: Path, target: str | None, station: str | None) -> None:
    """Draw the regions over a frame.

    \b
    Example:
      lookback regions show --out regions.png
    """
    from firmware.season.region_picture import save_picture

    frame = station_frame(session, target, station) if target else None
    save_picture(
        session.analyst(), _station(session, frame.value["station"] if frame else station), frame, out
    )
    click.echo(out)


COMMANDS = [regions]
