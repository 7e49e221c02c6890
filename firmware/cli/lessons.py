"""Commands that list, export, confirm and remove lessons."""

import json
from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session, json_option, paths_argument
from store.errors import LookbackError
from store.names import counted
from store.records import CLASS, LESSON
from store.register import Register

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["png", "labelme", "voc"], case_sensitive=False),
    default="png",
    show_default=True,
    help="Masks, labelme files, or the folder layout that CVAT reads.",
)


@click.group()
def lessons() -> None:
    """Look after what has been taught."""


@lessons.command("list")
@json_option
@click.pass_obj
def list_lessons(session: Session, as_json: bool) -> None:
    """List each lesson with its classes.

    \b
    Example:
      lookback lessons list
    """
    from firmware.teaching.lesson_files import ID_LENGTH, lesson_names

    names, register = lesson_names(session.store), Register(session.store.facts, CLASS)
    rows = sorted(
        (
            names[fact.key],
            fact.key[:ID_LENGTH],
            sorted({*filter(None, map(register.name, fact.value["classes"]))}),
        )
        for fact in session.store.facts.all(LESSON)
        if fact.key in names
    )
    if as_json:
        click.echo(json.dumps([{"id": key, "name": name, "classes": classes} for name, key, classes in rows]))
    else:
        click.echo(
            "\n".join(f"{key}  {name}: {', '.join(classes)}" for name, key, classes in rows)
            or "No lessons yet."
        )


@lessons.command()
@click.argument("folder", type=FOLDER, metavar="DIR")
@format_option
@click.pass_obj
def export(session: Session, folder: Path, form: str) -> None:
    """Write each lesson with its photo, to edit and import again.

    \b
    Example:
      lookback lessons export lessons/ --format labelme
    """
    from firmware.teaching.lesson_files import export_lessons

    done = export_lessons(session.store, folder, form, session.feedback)
    click.echo(f"Exported {counted(done, 'lesson')} to {folder}.")


@lessons.command()
@paths_argument
@click.pass_obj
def confirm(session: Session, paths: tuple[Path, ...]) -> None:
    """Learn guesses that you have checked and found right.

    \b
    Example:
      lookback lessons confirm guesses/meadow.json
    """
    from firmware.teaching.importing import import_paths, learn_imported

    imported = import_paths(session.store, paths, session.feedback, confirmed=True)
    if not imported.found:
        raise LookbackError(f"{', '.join(map(str, paths))}: no guess with its photo beside it was found")
    learn_imported(session.analyst(), imported)
    click.echo(f"Learned {counted(imported.counts['lesson'], 'lesson')}.")


@lessons.command()
@click.argument("words", nargs=-1, required=True, metavar="NAME...")
@click.pass_obj
def remove(session: Session, words: tuple[str, ...]) -> None:
    """Take lessons away, by name or id. `lookback undo` brings them back.

    \b
    Example:
      lookback lessons remove meadow
    """
    from firmware.teaching.lesson_files import find_lesson, lesson_names
    from firmware.teaching.teacher import Teacher

    names, teacher = lesson_names(session.store), Teacher(session.store)
    keys = {find_lesson(session.store, names, word) for word in words}
    for key in sorted(keys):
        if lesson := session.store.facts.get(LESSON, key):
            teacher.remove_lesson(lesson)
    click.echo(f"Removed {counted(len(keys), 'lesson')}.")


COMMANDS = [lessons]
