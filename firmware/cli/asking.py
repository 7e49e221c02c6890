"""Commands that ask what a photo shows, and where it is. They teach nothing."""

import json
import math
from pathlib import Path

import click

from firmware.cli.lessons import format_option
from firmware.cli.session import Session, json_option, paths_argument
from store.errors import LookbackError
from store.names import counted
from store.records import PLACE
from store.register import Register


@click.command()
@paths_argument
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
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
    from firmware.label_files import label_files

    done = label_files(session.analyst(), paths, out, guess, form)
    click.echo(f"Labelled {counted(done, 'photo')} in {out}.")


@click.command()
@paths_argument
@json_option
@click.pass_obj
def recognize(session: Session, paths: tuple[Path, ...], as_json: bool) -> None:
    """Name the place that each photo shows.

    NAME.a.jpg and NAME.b.jpg are one turn-back-and-look pair.

    \b
    Example:
      lookback recognize photos/ --json
    """
    from firmware.importing import read_view
    from firmware.shots import measured_with, pose_from
    from store.formats.folders import find_views

    feedback, views = session.feedback, session.analyst().views
    if (known := views.known()) is None:
        raise LookbackError(
            f"{session.store_folder}: has no places yet. Import photos in places/PLACE/ first"
        )
    names = Register(session.store.facts, PLACE).live()
    for found in feedback.progress(feedback.needed(find_views(paths), paths), "Recognising"):
        with feedback.one_file():
            photos = read_view(found)
            poses = [pose_from(measured_with(photo, path)) for photo, path in photos]
            answer = known.atlas.recognize(
                views.describe_photos([photo.jpeg for photo, _ in photos], poses)[0]
            )
            place = names.get(answer.place or "")
            candidates = [
                {"place": names[each.place], "score": round(each.score, 4)} for each in answer.candidates
            ]
            line = {
                "photo": str(found.first),
                "place": place,
                "reason": answer.reason,
                "candidates": candidates,
            }
            click.echo(
                json.dumps(line) if as_json else f"{found.first}: {place or f'no place ({answer.reason})'}"
            )


@click.group()
def places() -> None:
    """Look at the places that have been taught."""


@places.command()
@click.argument("name")
@json_option
@click.pass_obj
def show(session: Session, name: str, as_json: bool) -> None:
    """Show a place's views and their landmarks.

    \b
    Example:
      lookback places show "North meadow" --json
    """
    store, views = session.store, session.analyst().views
    register = Register(store.facts, PLACE)
    if (place := register.find(name)) is None:
        raise LookbackError(f'{session.store_folder}: has no place called "{name}"')
    shown = []
    for view in store.facts.index.uses(PLACE, place):
        bundle = views.described(view)
        landmarks = [
            {"x": round(x, 4), "y": round(y, 4), "depth": depth if math.isfinite(depth) else None}
            for (x, y), depth in zip(bundle["points"].tolist(), bundle["depth"].tolist(), strict=True)
        ]
        photos = [str(store.photos.path(shot["photo"])) for shot in view.value["shots"]]
        shown.append({"name": view.value["name"], "photos": photos, "landmarks": landmarks})
        if not as_json:
            deep = sum(each["depth"] is not None for each in landmarks)
            click.echo(f"{view.value['name']}: {len(landmarks)} landmarks, {deep} with depth", nl=False)
            click.echo("".join(f"\n  {photo}" for photo in photos))
    if as_json:
        click.echo(json.dumps({"name": register.name(place), "views": shown}))


COMMANDS = [label, recognize, places]
