"""Commands that join stores, hand them round, and delete from them."""

from pathlib import Path

import click

from firmware.cli.session import Session
from store.errors import BadFileError, LookbackError
from store.fact import Fact
from store.names import counted
from store.records import DELETION, FRAME, LESSON, VIEW


@click.command()
@click.argument("sources", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="SOURCE...")
@click.pass_obj
def merge(session: Session, sources: tuple[Path, ...]) -> None:
    """Take in other stores and bundles, without changing them.

    Any order, and any number of times, gives the same result. Undo does not take a merge back.

    \b
    Example:
      lookback merge /media/stick/bundle team.lookback
    """
    from firmware.upkeep import merging

    for source in sources:
        with session.feedback.one_file():
            taken = merging.merge(session.store, source, session.feedback)
            photos = taken.pop(merging.PHOTOS, 0)
            kinds = ", ".join(
                counted(taken[kind], f"{kind} record") for kind in (FRAME, LESSON, VIEW) if taken[kind]
            )
            news = f"{counted(photos, 'photo')} and {counted(taken.total(), 'fact')}" + (
                kinds and f" ({kinds})"
            )
            click.echo(f"{source}: took {news if photos or taken else 'nothing new'}.")


@click.command()
@click.argument("target", type=click.Path(path_type=Path))
@click.option("--teaching-only", is_flag=True, help="Lessons and places, without the frames.")
@click.option("--with-frames", is_flag=True, help="Everything, even in a .lookback file.")
@click.pass_obj
def bundle(session: Session, target: Path, teaching_only: bool, with_frames: bool) -> None:
    """Write a bundle that `merge` takes in.

    NAME.lookback is one file, of lessons and places. Any other TARGET is a folder, of everything, and
    only what is new is copied to it.

    \b
    Examples:
      lookback bundle team.lookback
      lookback bundle /media/stick/bundle
    """
    from firmware.upkeep.bundling import write_bundle
    from store.source import SUFFIX

    if teaching_only and with_frames:
        raise click.UsageError("give --teaching-only or --with-frames, not both")
    frames = with_frames or not (teaching_only or target.suffix.lower() == SUFFIX)
    written = write_bundle(session.store, target, session.feedback, frames)
    click.echo(
        f"Wrote {counted(written['photo'], 'photo')} and {counted(written['fact'], 'fact')} to {target}"
        + ("." if frames else ", without frames.")
    )


@click.command()
@click.argument("targets", nargs=-1, required=True, metavar="FRAME...")
@click.option("--with-teaching", is_flag=True, help="Also remove the lessons and views on these photos.")
@click.pass_obj
def delete(session: Session, targets: tuple[str, ...], with_teaching: bool) -> None:
    """Delete frames, each given by its id or its photo.

    Undo brings them back, until `purge` has erased their photos.

    \b
    Example:
      lookback delete IMG_0412.jpg
    """
    from firmware.upkeep import deleting

    frames: dict[str, Fact] = {}
    for target in targets:
        try:
            frame = _frame(session, target, with_teaching)
        except LookbackError as error:
            session.feedback.fail(error)
            continue
        frames[frame.key] = frame
        for line in deleting.consequences(session.store, frame, with_teaching):
            click.echo(f"{target}: {line}")
    deleting.delete_all(session.store, list(frames.values()), with_teaching)
    click.echo(f"Deleted {counted(len(frames), 'frame')}.")


def _frame(session: Session, target: str, again: bool) -> Fact:
    """With `again`, a deleted frame will do: what was taught with it may still stand."""
    from firmware.frames.finding import find_shot
    from store.formats.photo import read_photo

    facts = session.store.facts
    names = {target.lower(), *([read_photo(Path(target)).digest] if Path(target).is_file() else [])}
    for deletion in facts.all(DELETION):
        if names & {deletion.key, deletion.value}:
            frame = next((each for each in facts.index.history(FRAME, deletion.key) if each.value), None)
            if again and frame:
                return frame
            if deletion.key in names:
                raise BadFileError(target, "is deleted already")
    if standing := facts.get(FRAME, find_shot(session.store, target, keep=False)[0]):
        return standing
    raise BadFileError(target, "is a lesson and no frame. Use `lookback lessons remove`")


@click.command()
@click.pass_obj
def purge(session: Session) -> None:
    """Erase the photos of deleted frames, for good.

    \b
    Example:
      lookback purge
    """
    from firmware.upkeep import deleting

    purged = deleting.purge(session.store)
    click.echo(f"Erased {counted(purged.photos, 'photo')}, {purged.freed_bytes / 1e6:.1f} MB.")
    if purged.kept:
        click.echo(
            f"Kept {counted(purged.kept, 'deleted photo')} that a lesson, a view or another frame needs. "
            "`lookback delete --with-teaching` removes those lessons and views."
        )


COMMANDS = [merge, bundle, delete, purge]
