"""Commands for PhenoCam archives."""

import csv
import sys
import time
from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session
from store.names import counted


@click.group()
def phenocam() -> None:
    """Export or import a PhenoCam archive, or date a summary file.

    \b
    Examples:
      lookback phenocam export archive/
      lookback phenocam import archive/
    """


@phenocam.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@click.option("--station", metavar="NAME", help="The fixed camera. By default, all of them.")
@click.option("--keep-flagged", is_flag=True, help="Select frames by PhenoCam's rules alone.")
@click.pass_obj
def export(session: Session, folder: Path, station: str | None, keep_flagged: bool) -> None:
    """Write photos, masks and greenness series.

    Exporting again into the same folder adds what is new.

    \b
    Example:
      lookback phenocam export archive/ --station north-tower
    """
    from firmware.phenocam import exporting
    from firmware.season.stations import station_named, stations
    from store.errors import LookbackError
    from store.records import station_key

    analyst = session.analyst()
    for each in (station is None and stations(session.store)) or [station_named(session.store, station)]:
        site = session.settings.site
        if station_key(site.name) == station_key(each["name"]):  # the settings fill in what was not known
            if site.position:
                each.setdefault("position", list(site.position))
            if site.zone and "utc_offset_h" not in each:
                from firmware.mounted.schedule import standard_offset_h  # it brings the whole daemon

                each["utc_offset_h"] = standard_offset_h(site.zone, time.time())
        try:
            counts, notes = exporting.export(analyst, each, folder, keep_flagged)
        except LookbackError as error:
            session.feedback.fail(error)
            continue
        click.echo(
            f"Exported {counted(counts['frame'], 'frame')} and {counted(counts['region'], 'region')} of "
            f"{each['name']} to {folder}: {counts['new']} new, {counts['measured']} measured, "
            f"{counts['set aside']} flagged and set aside."
        )
        for note in notes:
            click.echo(f"{each['name']}: {note}", err=True)


@phenocam.command("import")
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="DIR")
@click.pass_obj
def import_(session: Session, folder: Path) -> None:
    """Take in an archive's photos, ROI lists and masks.

    Each site becomes a fixed camera. Importing twice changes nothing.

    \b
    Example:
      lookback phenocam import archive/
    """
    from firmware.phenocam.importing import ArchiveImporter

    importer = ArchiveImporter(session.store, session.feedback, by_name=True)
    importer.take([folder])
    counts = importer.imported.counts
    if not importer.has_met_a_site:
        session.feedback.warn(f"{folder}: has no photo named as SITE_2026_05_31_130000.jpg")
    click.echo(
        f"Imported {counted(counts['frame'], 'frame')} and {counted(counts['region'], 'region')}; "
        f"{counts['unchanged']} already known, {counts['infrared']} infrared passed over."
    )


@phenocam.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--gcc",
    type=click.Choice(["mean", "50", "75", "90"]),
    default="90",
    show_default=True,
    help="Which of the file's statistics of GCC to use.",
)
@click.pass_obj
def dates(session: Session, file: Path, gcc: str) -> None:
    """Print the transition dates of a 1-day or 3-day summary, as CSV.

    It needs no store.

    \b
    Example:
      lookback phenocam dates oak_DB_1000_3day.csv
    """
    from firmware.season.dates import COLUMNS, row_of, transitions_of
    from store.errors import BadFileError
    from store.formats.phenocam.series import read_summary
    from store.formats.table import Skipped

    skipped = Skipped(file, session.feedback.fail)
    values = read_summary(file, f"gcc_{gcc}", skipped)
    skipped.finish()
    if not values:
        raise BadFileError(file, f"has no row with a value of gcc_{gcc}")
    csv.writer(sys.stdout, lineterminator="\n").writerows([COLUMNS, *map(row_of, transitions_of(values))])


COMMANDS = [phenocam]
