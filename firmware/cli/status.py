"""How the store and the device are. It answers at once, so it loads no numpy."""

import json

import click

from firmware.cli.session import Session, json_option
from firmware.results import Results
from store.records import FRAME, LESSON, PLACE
from store.register import Roll


@click.command()
@json_option
@click.pass_obj
def status(session: Session, as_json: bool) -> None:
    """Count what the store holds.

    Pending frames have no current result; `run` and `export` bring them up to date.

    \b
    Example:
      lookback status --json
    """
    facts = session.store.facts
    counts = {
        "frames": facts.count(FRAME),
        "lessons": facts.count(LESSON),
        "places": Roll(facts, PLACE).count(),
    }
    counts["pending"] = sum(1 for _ in Results(session.store, session.engine_name).pending())
    lines = [f"{name:9}{value}" for name, value in {"store": session.store_folder, **counts}.items()]
    click.echo(json.dumps(counts) if as_json else "\n".join(lines))


COMMANDS = [status]
