"""Commands that put things in the store, take them out, and look after it."""

import time
from datetime import tzinfo
from pathlib import Path

import click

from firmware.cli.routes import time_zone
from firmware.cli.session import Session, repair_advice
from store.errors import DamageError
from store.names import counted
from store.records import PLACE, REGION, STATION, Station

GET_BACK = "To get back what is missing, run `lookback merge BACKUP`, or import the same photos again"


@click.command("import")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="PATH...")
@click.option("--station", "name", metavar="NAME", help="The photos are all from this fixed camera.")
@click.option("--position", type=(float, float), metavar="LAT LON", help="Where it stands, in degrees.")
@click.option(
    "--time-zone", "zone", type=time_zone, metavar="ZONE", help="Of its clock: Europe/Zurich, or +01:00."
)
@click.pass_obj
def import_(
    session: Session,
    paths: tuple[Path, ...],
    name: str | None,
    position: tuple[float, float] | None,
    zone: tzinfo | None,
) -> None:
    """Take in photos, lessons and places.

    A photo with NAME.labels.png and classes.txt, or with a labelme NAME.json, is a lesson. One under
    places/PLACE/ is a view of that place. Any other is a frame. classes.txt alone is a list of classes,
    and places.csv a table of places (name, lat, lon, note). Importing twice changes nothing.

    With --station, the photos are a fixed camera's frames, timed by EXIF or else by their names. Its
    position and time zone may be left out, and given later with no PATH.

    \b
    Examples:
      lookback import lessons/ places/ IMG_0412.jpg
      lookback import /media/card --station ridge
      lookback import --station ridge --position 49.05 -120.2 --time-zone -08:00
    """
    from firmware.analysis.labelling import class_names
    from firmware.season.stations import known_station, note_station, station_named
    from firmware.teaching.importing import import_and_study, learn_imported

    if name is None and (position or zone):
        raise click.UsageError("--position and --time-zone need --station NAME.")
    if not (paths or position or zone):
        raise click.UsageError("Missing argument 'PATH...'.")
    station = None if name is None else _station(name, position, zone)
    if station and not paths:
        station["name"] = station_named(session.store, station["name"])["name"]
        note_station(session.store, station)
        _tell_of(known_station(session.store, station["name"]))
        return
    before, analyst = class_names(session.store), session.analyst()
    imported = import_and_study(analyst.engine, paths, station)
    counts = imported.counts
    if not imported.found:
        session.feedback.warn(f"{', '.join(map(str, paths))}: nothing to import")
    new = ", ".join(counted(counts[noun], noun) for noun in ("frame", "lesson", "view"))
    if counts[PLACE]:
        new += f", {counted(counts[PLACE], PLACE)} from a table"
    if counts[REGION]:
        new += f", {counted(counts[REGION], REGION)}"
    if counts["infrared"]:
        new += f"; {counts['infrared']} infrared passed over"
    click.echo(
        f"Imported {new}"
        + (f"; {counts['unchanged']} already known, or taken back before." if counts["unchanged"] else ".")
    )
    if station and (counts["frame"] or counts["unchanged"]):
        _tell_of(known_station(session.store, station["name"]))
    if classes := [name for key, name in class_names(session.store).items() if key not in before]:
        click.echo(f"New classes: {', '.join(classes)}.")
    learn_imported(analyst, imported)


def _station(name: str, position: tuple[float, float] | None, zone: tzinfo | None) -> Station:
    from firmware.teaching.naming import checked

    station = Station(name=checked(name, STATION))
    if position:
        if not (abs(position[0]) <= 90 and abs(position[1]) <= 180):
            raise click.UsageError("--position is latitude, -90 to 90, and then longitude, -180 to 180.")
        station["position"] = list(position)
    if zone:
        from firmware.mounted.schedule import standard_offset_h  # it brings the whole daemon

        station["utc_offset_h"] = standard_offset_h(zone, time.time())
    return station


def _tell_of(station: Station) -> None:
    position, offset_h = station.get("position"), station.get("utc_offset_h")
    where = "at {:.5f} {:.5f}".format(*position) if position else "no position"
    zone = "no time zone" if offset_h is None else f"UTC{offset_h:+g}"
    click.echo(f'Fixed camera "{station["name"]}": {where}, {zone}.')


@click.command()
@click.option("--repair", is_flag=True, help="Mend what can be mended. Damaged files are kept.")
@click.pass_obj
def check(session: Session, repair: bool) -> None:
    """Verify every fact and photo, and name any damage.

    \b
    Examples:
      lookback --store /media/card/store check
      lookback check --repair
    """
    from store import repair as repairing
    from store.examining import PHOTOS, examine
    from store.log import Log

    folder, done = session.store_folder, list[str]()
    if repair:
        report = repairing.repair(folder)
        done, faults, advice = report.done, report.lost, GET_BACK
        for line in done:
            click.echo(line)
    else:
        found = examine(folder)
        faults = found.lines()
        all_absent = found.faults.keys() == {PHOTOS} and not any(": damaged (" in it for it in faults)
        advice = GET_BACK if all_absent else repair_advice(folder)
    for fault in faults:
        session.feedback.fail(DamageError(fault))
    if faults and advice:
        click.echo(f"{advice}.")
    elif done:
        click.echo(f"{folder}: repaired, with no fact lost.")
    elif not faults:
        is_new = not Log(folder / "facts.log").size()
        click.echo(f"{folder}: {'is a new store, with nothing to check' if is_new else 'no damage found'}.")


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@click.pass_obj
def backup(session: Session, target: Path) -> None:
    """Copy the store to a folder, even while the daemon runs.

    Run again, it brings that backup up to date.

    \b
    Example:
      lookback backup /media/disk/lookback-backup
    """
    from firmware.upkeep.backups import back_up

    held = back_up(session.store, target, session.feedback)
    click.echo(f"{target} holds {counted(held['fact'], 'fact')} and {counted(held['photo'], 'photo')}.")


@click.command()
@click.argument("source", type=click.Path(path_type=Path), metavar="BACKUP")
@click.pass_obj
def restore(session: Session, source: Path) -> None:
    """Make a new or empty store the same as a backup.

    \b
    Example:
      lookback --store new-store restore /media/disk/lookback-backup
    """
    from firmware.upkeep import backups

    taken = backups.restore(source, session.store_folder, session.feedback)
    click.echo(f"Restored {counted(taken['fact'], 'fact')} and {counted(taken['photo'], 'photo')}.")


@click.command()
@click.pass_obj
def model(session: Session) -> None:
    """Fetch and build the model, for use offline.

    With no network, first put its model.safetensors in the model's folder.

    \b
    Examples:
      lookback model
      lookback --model-dir /media/stick/model model
    """
    from firmware.analysis.model import find

    click.echo(f"The model is ready: {find(session.model_folder, fetch=True)}")


COMMANDS = [import_, check, backup, restore, model]
