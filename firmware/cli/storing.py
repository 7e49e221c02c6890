"""Commands that put things in the store, take them out, and look after it."""

from pathlib import Path

import click

from firmware.cli.session import Session, paths_argument
from store.errors import DamageError
from store.names import counted
from store.records import PLACE


@click.command("import")
@paths_argument
@click.pass_obj
def import_(session: Session, paths: tuple[Path, ...]) -> None:
    """Take in photos, lessons and places.

    A photo with NAME.labels.png and classes.txt, or with a labelme NAME.json, is a lesson. One under
    places/PLACE/ is a view of that place. Any other is a frame. classes.txt alone is a list of classes,
    and places.csv a table of places (name, lat, lon, note). Importing twice changes nothing.

    \b
    Example:
      lookback import lessons/ places/ IMG_0412.jpg
    """
    from firmware.analysis.labelling import class_names
    from firmware.teaching.importing import import_paths, learn_imported

    before = class_names(session.store)
    imported = import_paths(session.store, paths, session.feedback)
    counts = imported.counts
    if not imported.found:
        session.feedback.warn(f"{', '.join(map(str, paths))}: nothing to import")
    new = ", ".join(counted(counts[noun], noun) for noun in ("frame", "lesson", "view"))
    if counts[PLACE]:
        new += f", {counted(counts[PLACE], PLACE)} from a table"
    click.echo(
        f"Imported {new}"
        + (f"; {counts['unchanged']} already known, or taken back before." if counts["unchanged"] else ".")
    )
    if classes := [name for key, name in class_names(session.store).items() if key not in before]:
        click.echo(f"New classes: {', '.join(classes)}.")
    learn_imported(session.analyst(), imported)


@click.command()
@click.pass_obj
def check(session: Session) -> None:
    """Verify every fact and photo, and name any damage.

    \b
    Example:
      lookback --store /media/card/store check
    """
    from store.check import find_damage

    for damage in find_damage(session.store):
        session.feedback.fail(DamageError(damage))
    if not session.feedback.failures:
        state = (
            "no damage found" if session.store.facts.log.size() else "is a new store, with nothing to check"
        )
        click.echo(f"{session.store_folder}: {state}.")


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


COMMANDS = [import_, check, model]
