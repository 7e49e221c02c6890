"""The command that marks a place."""

from pathlib import Path

import click

from firmware.cli.places import places
from firmware.cli.session import Session
from store.errors import BadFileError
from store.records import PLACE, VIEW
from store.register import Register


@places.command()
@click.argument("name")
@click.argument("targets", nargs=-1, required=True, metavar="FRAME_OR_PHOTO...")
@click.option("--view", default="view", metavar="NAME", help="What to call this view, such as north.")
@click.pass_obj
def mark(session: Session, name: str, targets: tuple[str, ...], view: str) -> None:
    """Teach a view of a place from one photo, or with depth from a sweep.

    For a sweep, frame the view, then take more photos as you move sideways. The first sharp one becomes
    the view's photo. Only it and its best partner are kept.

    \b
    Example:
      lookback places mark "North meadow" sweep/ --view north
    """
    from firmware.analysis.model import NoModelError
    from firmware.analysis.placing import DEPTH_PIXELS
    from firmware.frames.finding import find_shot
    from firmware.places import sweeping
    from firmware.teaching.naming import checked
    from store.formats.folders import find_views
    from store.formats.photo import decode
    from vision.depth import is_blank
    from vision.sweep import FURTHER

    name, view, store, feedback = checked(name, PLACE), checked(view, VIEW), session.store, session.feedback
    if len(targets) == 1 and Path(targets[0]).name.lower().endswith(".a.jpg"):
        targets += tuple(
            str(each.second) for each in feedback.usable(find_views([Path(targets[0])])) if each.second
        )
    choice = sweeping.best_of(sweeping.takes(store, targets, feedback), feedback)
    if is_blank(decode(choice.frames[0].photo.jpeg, DEPTH_PIXELS)[0]):
        raise BadFileError(choice.frames[0].source, "is too dark or too plain to know a place by")
    shots = [find_shot(store, take.source, keep=True)[1] for take in choice.frames]
    one_photo = len(targets) == 1 and not Path(targets[0]).is_dir()
    if (reason := choice.depth.reason) and not (one_photo and reason == FURTHER):
        feedback.warn(sweeping.no_depth_warning(reason))
    marked = sweeping.mark(store, name, view, shots)
    called = Register(store.facts, PLACE).name(marked.view.value["place"])
    sources = " and ".join(click.format_filename(take.source) for take in choice.frames)
    undo = "`lookback undo` takes it back." if marked.is_new else "It was so already."
    click.echo(f'Marked "{called}", view "{view}", from {sources}. {undo}')
    if marked.taken_from:
        feedback.warn(f'this photo was a view of "{marked.taken_from}", and no longer is')
    try:
        for warning in sweeping.faults_of(store, session.analyst().views, marked.view):
            feedback.warn(warning)
    except NoModelError as error:
        feedback.warn(f"it is stored, and will be learned later: {error}")
