"""Commands that look after classes and places, and undo."""

import json

import click

from firmware.cli.session import Session, json_option
from firmware.teaching import undoing
from store.names import counted
from store.records import CLASS, LESSON, MOVING, PLACE, Site
from store.register import Register


def site_text(site: Site) -> list[str]:
    position = ["{:.6f}, {:.6f}".format(*site["position"])] if "position" in site else []
    note = "".join(each if each.isprintable() else " " for each in site.get("note", ""))
    return position + ([note] if note else [])


def add_naming_commands(group: click.Group, kind: str, taught_by: str, examples: tuple[str, str]) -> None:
    """The same commands serve classes and places."""

    def helped(text: str, example: str) -> str:
        return f"{text}\n\n\b\nExample:\n  lookback {group.name} {example}"

    one, other = examples

    @group.command("list", help=helped(f"List the {group.name}, with their {taught_by}s.", "list --json"))
    @json_option
    @click.pass_obj
    def list_(session: Session, as_json: bool) -> None:
        from firmware.teaching.listing import site_of

        facts = session.store.facts
        register = Register(facts, kind)
        sites = {
            name: site_of(facts, register, key) if kind == PLACE else Site()
            for key, name in register.live().items()
        }
        counts = {
            name: len(
                {
                    fact.id
                    for member in register.members(key)
                    for fact in facts.index.uses(kind, member)
                    if fact.kind == taught_by
                }
            )
            for key, name in register.live().items()
        }
        if as_json:
            click.echo(
                json.dumps(
                    [
                        {"name": name, f"{taught_by}s": number, **sites[name]}
                        for name, number in counts.items()
                    ]
                )
            )
            return
        for name, number in counts.items():
            click.echo("; ".join([f"{name}: {counted(number, taught_by)}", *site_text(sites[name])]))

    @group.command(help=helped(f"Add {group.name} that have no {taught_by} yet.", f"add {one} {other}"))
    @click.argument("names", nargs=-1, required=True, metavar="NAME...")
    @click.pass_obj
    def add(session: Session, names: tuple[str, ...]) -> None:
        from firmware.teaching import naming

        click.echo(f"Added {', '.join(naming.add(session.store.facts, kind, list(names))) or 'nothing new'}.")

    @group.command(help=helped(f"Give a {kind} another name.", f"rename {one} {other}"))
    @click.argument("old")
    @click.argument("new")
    @click.pass_obj
    def rename(session: Session, old: str, new: str) -> None:
        from firmware.teaching import naming

        click.echo(f'Renamed "{old}" to "{naming.rename(session.store.facts, kind, old, new)}".')

    @group.command(help=helped(f"Make one {kind} part of another.", f"merge {one} {other}"))
    @click.argument("name")
    @click.argument("into")
    @click.pass_obj
    def merge(session: Session, name: str, into: str) -> None:
        from firmware.teaching import naming

        naming.merge(session.store.facts, kind, name, into)
        click.echo(f'Merged "{name}" into "{into}".')

    @group.command(help=helped(f"Remove a {kind}. No photo is deleted.", f"remove {one}"))
    @click.argument("name")
    @click.pass_obj
    def remove(session: Session, name: str) -> None:
        from firmware.teaching import naming

        naming.remove(session.store.facts, kind, name)
        click.echo(f'Removed "{name}". `lookback undo` brings it back.')


@click.group()
def classes() -> None:
    """List, add, rename, merge and remove classes."""


add_naming_commands(classes, CLASS, LESSON, ("shrub", "tree"))


@classes.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--no", "fixed", is_flag=True, help="Mark them as fixed again.")
@click.pass_obj
def moving(session: Session, names: tuple[str, ...], fixed: bool) -> None:
    """Mark classes that move, so that places are not known by them. Sky is marked from the start.

    \b
    Example:
      lookback classes moving car sheep
    """
    from firmware.analysis.moving import moving_classes
    from firmware.teaching.naming import existing
    from firmware.teaching.roles import mark

    facts = session.store.facts
    register = Register(facts, CLASS)
    if names:
        mark(facts, MOVING, [existing(register, name) for name in names], not fixed)
    marked = moving_classes(facts)
    click.echo(
        f"Moving: {', '.join(name for key, name in register.live().items() if key in marked) or 'nothing'}."
    )


@click.command()
@click.pass_obj
def undo(session: Session) -> None:
    """Take back the last act of teaching.

    That is one command's lessons and views, or one change to classes or places. Frames stay.

    \b
    Example:
      lookback undo
    """
    click.echo(f"Undid {undoing.undo(session.store.facts)}.")


@click.command()
@click.pass_obj
def redo(session: Session) -> None:
    """Bring back what was undone last.

    \b
    Example:
      lookback redo
    """
    click.echo(f"Redid {undoing.redo(session.store.facts)}.")


COMMANDS = [classes, undo, redo]
