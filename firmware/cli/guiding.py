"""The command that leads back to where a view's first photo was taken."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from firmware.cli.session import Session, json_option
from store.records import PLACE
from store.register import Register


@click.command()
@click.argument("name", metavar="PLACE")
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PHOTO...")
@click.option("--view", metavar="NAME", help="Which of its views. By default, the one that looks most alike.")
@json_option
@click.pass_obj
def guide(session: Session, name: str, paths: tuple[Path, ...], view: str | None, as_json: bool) -> None:
    """Say how to move the camera to repeat a view's first photo.

    \b
    Example:
      lookback guide "North meadow" today.jpg --view north
    """
    from functools import cache

    from firmware.analysis.analyst import Sighting
    from firmware.frames.shots import measured_with, pose_from
    from firmware.places.guiding import first_views, guide_to
    from firmware.places.visiting import likeliest_view
    from firmware.teaching.naming import existing
    from store.formats.folders import find_photos
    from store.formats.photo import decode, read_photo
    from vision.registration import TRACKING_PIXELS

    store = session.store
    register = Register(store.facts, PLACE)
    place = existing(register, name)
    views = first_views(store, place, view)
    analyst = session.analyst()
    guide_for = cache(lambda fact_id: guide_to(analyst.engine, store.facts.index.fact(fact_id)))
    for path in (
        each.path for given in paths for each in session.feedback.needed(find_photos([given]), [given])
    ):
        with session.feedback.one_file():
            photo = read_photo(path)
            measured = measured_with(photo, path)
            image, pose = decode(photo.jpeg, TRACKING_PIXELS, str(path))[0], pose_from(measured)
            first = views[0]
            if len(views) > 1:
                seen = Sighting(analyst, image, pose, photo.digest, photo.position)
                first = likeliest_view(analyst, place, seen)
            advice = guide_for(first.id).advise(image, pose, "hfov_deg" in measured)
            line = {"photo": str(path), "place": register.name(place), "view": first.value["name"]}
            line |= {key: round(it, 2) if isinstance(it, float) else it for key, it in asdict(advice).items()}
            line["shift"] = advice.shift and [round(each, 4) for each in advice.shift]
            line["text"] = advice.text
            click.echo(json.dumps(line) if as_json else f'{path}: {advice.text} [view "{line["view"]}"]')


COMMANDS = [guide]
