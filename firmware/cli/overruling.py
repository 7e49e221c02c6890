"""Commands that show where a fixed camera moved, and let a person overrule what was measured."""

import click

from firmware.cli.regions import station_frame, station_option
from firmware.cli.session import Session
from firmware.season.rulings import rule
from store.errors import LookbackError
from store.fact import Fact
from store.names import counted
from store.records import FRAME, MOVE, SAME_VIEW, VERDICT

frames_argument = click.argument("targets", nargs=-1, required=True, metavar="FRAME...")
UNDO = "`lookback undo` takes it back."


@click.command()
@station_option
@click.option("--frames", is_flag=True, help="Also list each flagged frame.")
@click.pass_obj
def shifts(session: Session, station: str | None, frames: bool) -> None:
    """List a fixed camera's scenes, its moves and its flagged frames.

    \b
    Example:
      lookback shifts --frames
    """
    from firmware.frames.finding import SHORTEST_ID
    from firmware.frames.selecting import when
    from firmware.frames.stills import on_the_clock
    from firmware.season.left_out import NO_TIME, LeftOut
    from firmware.season.shifts import told, track
    from firmware.season.stations import frames_of, station_named

    store, camera = session.store, station_named(session.store, station)
    found, left_out, scenes = track(session.analyst(), camera["name"]), LeftOut(), list[str]()
    moves = {view.first.id: view for view in found.moves}
    for frame in map(store.facts.index.fact, frames_of(store, camera["name"])):
        time, flags = on_the_clock(when(store, frame), camera), found.flags_of(frame.id)
        left_out.add(flags if time else [*flags, NO_TIME])
        said = [told(moves[frame.id])] if frame.id in moves else []
        if not flags and found.views and (scene := found.views[found.view_of(frame.id)].scene) not in scenes:
            scenes.append(scene)
            said.append(f"scene {len(scenes)} begins")
        if said := said + (flags if frames else []):
            at = f"{time:%Y-%m-%d %H:%M}" if time else frame.value["source"]
            click.echo(f"{frame.key[:SHORTEST_ID]}  {at}  {'; '.join(said)}")
    for sentence in left_out.sentences():
        click.echo(sentence)


@click.group()
def overrule() -> None:
    """Correct what Lookback found of frames and of a fixed camera's moves.

    A FRAME is its id, as `lookback shifts` prints it, or its photo.
    """


def _frames(session: Session, targets: tuple[str, ...]) -> list[Fact]:
    from firmware.frames.finding import find_shot

    frames = []
    for target in targets:
        if (frame := session.store.facts.get(FRAME, find_shot(session.store, target, keep=False)[0])) is None:
            raise LookbackError(f"{target}: is a lesson, not a frame")
        frames.append(frame)
    return frames


def _say(changed: int, what: str) -> None:
    click.echo(f"{what} {UNDO}" if changed else "That was so already.")


@overrule.command()
@frames_argument
@click.pass_obj
def good(session: Session, targets: tuple[str, ...]) -> None:
    """Count these frames, though they were flagged or taken for strays.

    \b
    Example:
      lookback overrule good 527e57187885
    """
    changed = rule(session.store.facts, _frames(session, targets), {VERDICT: True})
    _say(changed, f"Marked {counted(changed, 'frame')} good.")


@overrule.command()
@frames_argument
@click.pass_obj
def bad(session: Session, targets: tuple[str, ...]) -> None:
    """Keep these frames out of summaries. Their photos stay.

    \b
    Example:
      lookback overrule bad card/IMG_0212.JPG
    """
    changed = rule(session.store.facts, _frames(session, targets), {VERDICT: False})
    _say(changed, f"Marked {counted(changed, 'frame')} bad.")


@overrule.command()
@click.argument("target", metavar="FRAME")
@click.pass_obj
def moved(session: Session, target: str) -> None:
    """Say that this is the first frame after a move.

    Regions follow the move if it can be measured. If not, a new scene begins.

    \b
    Example:
      lookback overrule moved 527e57187885
    """
    from firmware.season.stations import frames_of
    from store.needs import is_pruned

    facts, frame = session.store.facts, station_frame(session, target)
    every = frames_of(session.store, frame.value["station"])
    if every[0] == frame.id:
        raise LookbackError(f"{target}: is the camera's first frame. Give the first frame after the move")
    if any(is_pruned(facts, facts.index.fact(each)) for each in every[every.index(frame.id) :]):
        raise LookbackError(f"{target}: it or later frames were pruned, so they cannot be measured again")
    _say(rule(facts, [frame], {MOVE: True, SAME_VIEW: None}), "The view moved at this frame.")


@overrule.command()
@click.argument("targets", nargs=2, metavar="FRAME FRAME")
@click.pass_obj
def same(session: Session, targets: tuple[str, str]) -> None:
    """Say that two frames have the same view.

    Their scenes become one, or a move between them is taken back.

    \b
    Example:
      lookback overrule same may.jpg july.jpg
    """
    from firmware.frames.selecting import in_time_order
    from firmware.season.shifts import STRAY, track

    facts, one = session.store.facts, station_frame(session, targets[0])
    other = station_frame(session, targets[1], one.value["station"])
    if one.key == other.key:
        raise click.UsageError("give two different frames")
    found = track(session.analyst(), one.value["station"])
    for target, frame in zip(targets, (one, other), strict=True):
        if STRAY in found.flags_of(frame.id):
            raise LookbackError(
                f"{target}: is a stray, in no scene. To count it, use `lookback overrule good`"
            )
    earlier, later = map(facts.index.fact, in_time_order(session.store, [one, other]))
    _say(rule(facts, [later], {SAME_VIEW: earlier.key}), "These two frames have the same view.")


@overrule.command()
@frames_argument
@click.pass_obj
def auto(session: Session, targets: tuple[str, ...]) -> None:
    """Leave these frames to Lookback again.

    \b
    Example:
      lookback overrule auto 527e57187885
    """
    changed = rule(session.store.facts, _frames(session, targets), dict.fromkeys((VERDICT, MOVE, SAME_VIEW)))
    _say(changed, f"Took back what was said of {counted(changed, 'frame')}.")


COMMANDS = [shifts, overrule]
