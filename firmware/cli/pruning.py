"""Commands that free space, and list the teaching's revisions."""

import json
from datetime import datetime

import click

from firmware.cli.session import Session, json_option
from store.names import counted
from store.records import LESSON

MB = 1_000_000


@click.command()
@click.option(
    "--before",
    type=click.DateTime(["%Y-%m-%d", "%Y/%m/%d"]),
    metavar="YYYY-MM-DD",
    help="Only frames of earlier days.",
)
@click.option("--per-day", type=click.IntRange(1), metavar="N", help="Keep N photos of each day and camera.")
@click.option(
    "--keep-free", type=click.IntRange(1), metavar="MB", help="Oldest first, until so much is free."
)
@click.option("--dry-run", is_flag=True, help="Say what would go, and stop.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_obj
def prune(
    session: Session,
    before: datetime | None,
    per_day: int | None,
    keep_free: int | None,
    dry_run: bool,
    yes: bool,
) -> None:
    """Erase frames' photos for good, and keep their results.

    Photos that lessons, places, confirmed visits or a season need stay. Pruned frames are still exported,
    but later lessons cannot change their results.

    \b
    Examples:
      lookback prune --before 2026-06-01 --per-day 1 --dry-run
      lookback prune --keep-free 2000
    """
    from firmware.upkeep import pruning
    from store.mapped import few_pages_mapped

    if not (before or per_day or keep_free):
        raise click.UsageError("say what to prune, with --before, --per-day or --keep-free")
    analyst = session.analyst()
    click.get_current_context().with_resource(few_pages_mapped(session.store))
    rule = pruning.Rule(before.date() if before else None, per_day or 0, keep_free and keep_free * MB)
    plan = pruning.plan(analyst, rule)
    for why, count in plan.spared.items():
        click.echo(f"Keeping {counted(count, 'frame')} {why}.")
    if plan.short_bytes:
        session.feedback.warn(f"free space will still be {plan.short_bytes / MB:.1f} MB short")
    if not plan.frames:
        click.echo("Nothing to prune.")
        return
    click.echo(
        f"Would erase {counted(len(plan.frames), 'photo')}, {plan.size_bytes / MB:.1f} MB, "
        f"from {min(plan.days)} to {max(plan.days)}."
    )
    if not session.store.facts.count(LESSON):
        session.feedback.warn("there are no lessons yet, so these frames' cover would stay unknown for good")
    if not dry_run and (yes or click.confirm("Undo cannot bring them back. Erase them?", abort=True)):
        click.echo(f"Erased {counted(pruning.prune(analyst, plan), 'photo')}. Their results are kept.")


@click.command()
@json_option
@click.pass_obj
def revisions(session: Session, as_json: bool) -> None:
    """List the teaching's revisions, oldest first.

    An export names its revision, and `export --revision` makes it again.

    \b
    Example:
      lookback revisions
    """
    from firmware.upkeep.revisions import revision_of, revisions

    for each in revisions(session.store):
        counts = map(counted, (each.lessons, each.views, each.visits), ("lesson", "view", "visit"))
        line = f"{each.name}  {', '.join(counts)}  ({each.change})"
        click.echo(json.dumps(each._asdict()) if as_json else line)
    if not as_json:
        click.echo(f"Now: {revision_of(session.store)}")


COMMANDS = [prune, revisions]
