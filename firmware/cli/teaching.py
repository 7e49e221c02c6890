"""Commands that teach by question and answer, and say how good the teaching is."""

import json
import shlex
from pathlib import Path

import click

from firmware.cli.session import FOLDER, Session, json_option
from store.names import counted
from store.records import CLASS, FRAME
from store.register import Register

MOST_QUESTIONS = 50


@click.command()
@click.argument("target", required=False, metavar="[FRAME_OR_PHOTO]")
@click.option(
    "--count", "-n", type=click.IntRange(1, MOST_QUESTIONS), default=5, show_default=True, help="How many."
)
@click.option("--photos", is_flag=True, help="List the frames most worth annotating in full instead.")
@click.option("--out", type=FOLDER, metavar="DIR", help="Write a picture of each question, its spot ringed.")
@json_option
@click.pass_obj
def ask(
    session: Session, target: str | None, count: int, photos: bool, out: Path | None, as_json: bool
) -> None:
    """Propose the spots whose class would teach the most.

    Looks over the store's frames, or at one. Answer with `lookback dab`, or `lookback skip`.

    \b
    Example:
      lookback ask --out questions/
    """
    from firmware.frames.finding import find_shot
    from firmware.teaching.questioning import Questioner, ringed

    if photos and (target or out):
        raise click.UsageError("--photos lists frames of the whole store, and takes no frame or --out")
    store, questioner = session.store, Questioner(session.analyst())
    lines: list[tuple[dict[str, object], str]] = []
    if photos:
        for frame_id, shot in questioner.photos(count):
            path = store.photos.path(shot["photo"])
            lines.append(({"frame_id": frame_id, "photo": str(path)}, f"{path}  {shot['source']}"))
    else:
        found = (
            questioner.about(*find_shot(store, target, False), count) if target else questioner.best(count)
        )
        for number, each in enumerate(found, 1):
            path, x, y = store.photos.path(each.shot["photo"]), round(each.x, 4), round(each.y, 4)
            line = {"frame_id": each.frame_id, "photo": str(path), "x": x, "y": y, "radius": each.radius}
            line |= {"question": each.text, "guesses": each.guesses, "known": each.known}
            if out:
                out.mkdir(parents=True, exist_ok=True)
                path = out / f"{number}-{each.shot['photo'][:8]}-{x:.3f}-{y:.3f}.question.jpg"
                ringed(store, each).save(path, quality=88)
                line["picture"] = str(path)
            answer = shlex.join(["lookback", "dab", each.frame_id, each.guesses[0], str(x), str(y)])
            lines.append((line, f"{number}. {each.text}  {path}\n   If so: {answer}"))
    for line, text in lines:
        click.echo(json.dumps(line) if as_json else text)
    if not lines:
        cause = "what was looked at is annotated, skipped, dark or blank"
        click.echo(
            f"Nothing to ask: {cause if target or store.facts.count(FRAME) else 'no frames yet'}.", err=True
        )


# So that a negative number reaches the check that explains it.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="FRAME_OR_PHOTO")
@click.argument("name", metavar="CLASS")
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.pass_obj
def dab(session: Session, target: str, name: str, x: float, y: float) -> None:
    """Teach the class of one spot.

    X and Y run from 0 to 1, from the photo's top left corner.

    \b
    Example:
      lookback dab meadow.jpg grass 0.5 0.8
    """
    from firmware.frames.finding import find_shot
    from firmware.teaching.naming import checked
    from firmware.teaching.teacher import Teacher, check_spot

    name, store = checked(name, CLASS), session.store
    check_spot(x, y)
    is_new = Register(store.facts, CLASS).find(name) is None
    Teacher(store).dab(find_shot(store, target, True)[1], name, x, y)
    click.echo(f'Taught "{name}"{", a new class" if is_new else ""}. `lookback undo` takes it back.')


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="FRAME_OR_PHOTO")
@click.argument("x", type=float)
@click.argument("y", type=float)
@click.pass_obj
def skip(session: Session, target: str, x: float, y: float) -> None:
    """Never be asked about one spot again.

    \b
    Example:
      lookback skip meadow.jpg 0.5 0.8
    """
    from firmware.frames.finding import find_shot
    from firmware.teaching import questioning

    questioning.skip(session.store, find_shot(session.store, target, False)[1], x, y)
    click.echo("Skipped.")


@click.command()
@click.option("--out", type=FOLDER, metavar="DIR", help="Write confusion.png there.")
@json_option
@click.pass_obj
def evaluate(session: Session, out: Path | None, as_json: bool) -> None:
    """Say how good the teaching is, and what to teach next.

    Each annotated photo is labelled as if its own lesson had never been taught.

    \b
    Example:
      lookback evaluate --out report/
    """
    from firmware.teaching import evaluating

    found = evaluating.evaluate(session.analyst())
    accuracy, advice, classes, lines = found.accuracy(), list(found.advice()), [], [found.scheme, ""]
    for row, (name, photos) in enumerate(zip(found.names, found.photos, strict=True)):
        right = unknown = called = None
        figures = "not judged"
        if (shares := found.shares(row)) is not None:
            *known, unknown = shares.round(4).tolist()
            right, called = known[row], dict(zip(found.names, known, strict=True))
            figures = f"{right:4.0%} right, {unknown:4.0%} unknown"
        classes.append(
            {"class": name, "photos": photos, "accuracy": right, "unknown": unknown, "called": called}
        )
        lines.append(f"{name:{max(map(len, found.names))}}  {figures:24}  {counted(photos, 'photo')}")
    if accuracy is not None:
        lines.append(f"\n{accuracy:.0%} of the judged area is right.")
    lines += ["\nWhat to teach next:", *(f"- {each}" for each in advice)] if advice else []
    whole = {"scheme": found.scheme, "accuracy": accuracy, "classes": classes, "advice": advice}
    click.echo(json.dumps(whole) if as_json else "\n".join(lines))
    if out:
        from firmware.drawing.charts import confusion_figure

        out.mkdir(parents=True, exist_ok=True)
        figure = confusion_figure(found.areas, found.names, found.scheme.replace(", ", ",\n"))
        figure.savefig(out / "confusion.png", dpi=120)


COMMANDS = [ask, dab, skip, evaluate]
