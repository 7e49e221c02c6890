"""Commands that ask what a photo shows, and where it is. They teach nothing."""

import json
from pathlib import Path

import click

from firmware.cli.lessons import format_option
from firmware.cli.session import FOLDER, Session, json_option, paths_argument
from store.names import counted


@click.command()
@paths_argument
@click.option(
    "--out",
    required=True,
    type=FOLDER,
    metavar="DIR",
    help="Where to write.",
)
@click.option("--guess", is_flag=True, help='Pick a class for every pixel, leaving none "unknown".')
@format_option
@click.pass_obj
def label(session: Session, paths: tuple[Path, ...], out: Path, guess: bool, form: str) -> None:
    """Label what each pixel of some photos shows.

    Writes NAME.labels.png, classes.txt, and NAME.overlay.jpg with a legend and the horizon.
    With --format labelme or voc, writes the guesses with their photos, ready to correct.

    \b
    Example:
      lookback label photos/ --out labelled/
    """
    from firmware.analysis.label_files import label_files

    done = label_files(session.analyst(), paths, out, guess, form)
    click.echo(f"Labelled {counted(done, 'photo')} in {out}.")


@click.command()
@paths_argument
@json_option
@click.option(
    "--sequence", is_flag=True, help="The photos, by name, are steps of one walk, and support each other."
)
@click.option("--sweep", is_flag=True, help="The photos are one sideways sweep, and get one answer.")
@click.option(
    "--draw",
    type=FOLDER,
    metavar="DIR",
    help="Draw why: both views, their matches and the depth order.",
)
@click.pass_obj
def recognize(
    session: Session, paths: tuple[Path, ...], as_json: bool, sequence: bool, sweep: bool, draw: Path | None
) -> None:
    """Name the place that each photo shows.

    NAME.a.jpg and NAME.b.jpg are one turn-back-and-look pair.

    \b
    Example:
      lookback recognize photos/ --draw why/
    """
    from firmware.analysis.recognize_files import recognize_files, recognize_sweep

    if sweep and sequence:
        raise click.UsageError("Give --sweep for one view or --sequence for a walk, not both.")
    analyst = session.analyst()
    lines = (
        [recognize_sweep(analyst, paths, draw)] if sweep else recognize_files(analyst, paths, sequence, draw)
    )
    for line in lines:
        near = f'near "{line["near"]}": ' if line["near"] else ""
        place = line["place"] or f"no place ({near}{line['reason']})"
        click.echo(json.dumps(line) if as_json else f"{line['photo']}: {place}")


COMMANDS = [label, recognize]
