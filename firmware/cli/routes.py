"""Commands for walks and rides."""

import click

from firmware.cli.naming import classes
from firmware.cli.session import Session
from store.records import CLASS, GREEN, RIG
from store.register import Register


def add_role_command(name: str, role: str, purpose: str, example: str) -> None:
    @classes.command(name, help=f"{purpose}\n\n\b\nExample:\n  lookback classes {name} {example}")
    @click.argument("names", nargs=-1, metavar="[NAME]...")
    @click.option("--no", "unmark", is_flag=True, help="Take the mark off.")
    @click.pass_obj
    def command(session: Session, names: tuple[str, ...], unmark: bool) -> None:
        from firmware.naming import existing
        from firmware.roles import classes_in, mark

        facts = session.store.facts
        if names:
            mark(facts, role, [existing(Register(facts, CLASS), each) for each in names], not unmark)
        click.echo(f"{name.capitalize()}: {', '.join(classes_in(facts, role).values()) or 'nothing'}.")


add_role_command(
    "green",
    GREEN,
    "Mark the classes that make up the green view. Usual names, such as tree and grass, are marked already.",
    "bracken heather",
)
add_role_command(
    "rig",
    RIG,
    'Mark classes that ride with the camera, to leave them out of the green view. "handlebar" is marked already.',
    "basket",
)

COMMANDS: list[click.Command] = []
