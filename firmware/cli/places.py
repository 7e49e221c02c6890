"""Commands that look after places."""

import json
import math

import click

from firmware.cli.naming import add_naming_commands, site_text
from firmware.cli.session import Session, json_option
from store.records import PLACE, VIEW
from store.register import Register


@click.group()
def places() -> None:
    """List, show, mark, rename, merge and remove places, and confirm visits."""


add_naming_commands(places, PLACE, VIEW, ("Gate", "'North gate'"))


@places.command()
@click.argument("name")
@json_option
@click.pass_obj
def show(session: Session, name: str, as_json: bool) -> None:
    """Show a place's position, note, views and landmarks. Each view's first photo comes first.

    \b
    Example:
      lookback places show "North meadow" --json
    """
    from firmware.places.visiting import views_of
    from firmware.teaching.listing import site_of
    from firmware.teaching.naming import existing

    store, views = session.store, session.analyst().views
    register = Register(store.facts, PLACE)
    place, shown = existing(register, name), []
    site = site_of(store.facts, register, place)
    for line in () if as_json else site_text(site):
        click.echo(line)
    for view in (each for facts in views_of(store, place).values() for each in facts):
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
        click.echo(json.dumps({"name": register.name(place), **site, "views": shown}))


@places.command()
@click.argument("target", metavar="FRAME_OR_PHOTO")
@click.argument("name", metavar="PLACE")
@click.option(
    "--view", metavar="NAME", help="Which of its views. By default, the one that it looks most like."
)
@click.option("--note", default="", help="Kept with the visit.")
@click.pass_obj
def confirm(session: Session, target: str, name: str, view: str | None, note: str) -> None:
    """File a frame under a place, which learns how it looks in this season.

    \b
    Example:
      lookback places confirm winter.jpg "North meadow" --view north
    """
    from firmware.frames.finding import find_frame
    from firmware.places import visiting
    from firmware.teaching.naming import checked, existing

    register = Register(session.store.facts, PLACE)
    place, view = existing(register, name), view and checked(view, VIEW)
    filed = visiting.confirm(session.analyst(), find_frame(session.store, target), place, view, note)
    which = f'{"new " if filed.is_new_view else ""}view "{filed.view}"'
    click.echo(f'Filed under "{register.name(place)}", {which}. `lookback undo` takes it back.')
    if filed.not_learned:
        session.feedback.warn(f"the place has not learned this photo, as {filed.not_learned}")


@places.command()
@click.argument("target", metavar="FRAME_OR_PHOTO")
@click.pass_obj
def deny(session: Session, target: str) -> None:
    """Say that a frame shows none of the places, whatever was recognised.

    \b
    Example:
      lookback places deny 3f9a0c51d27e84b6a1c0e5f2
    """
    from firmware.frames.finding import find_frame
    from firmware.teaching.teacher import Teacher

    Teacher(session.store).visit(find_frame(session.store, target), None)
    click.echo("Filed under no place.")


COMMANDS = [places]
