"""What the options before a command mean. Each thing is opened only if the command asks for it."""

import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from firmware.cores import usable_cores
from firmware.feedback import Feedback
from firmware.folders import default_model_folder, default_settings_file, default_store_folder
from store.database import BAD_PAGE
from store.errors import DamageError, LookbackError
from store.read_only import COPY, COPY_FIRST, is_read_only
from store.store import MARKER, Store

if TYPE_CHECKING:
    from drivers.devices import Rig
    from firmware.analysis.analyst import Analyst
    from firmware.settings import Settings

_MENDABLE = MARKER, "facts.log", "index", "derived"


class Session:
    def __init__(
        self,
        ctx: click.Context,
        store: Path | None,
        engine: str,
        model_folder: Path | None,
        settings: Path | None,
        board: str,
    ) -> None:
        self._ctx = ctx
        self.store_folder = store or default_store_folder()
        _refuse_bundle(self.store_folder)
        self.model_folder = model_folder or default_model_folder()
        self.settings_file = settings or default_settings_file()
        self.engine_name, self.board_name = engine, board
        self._is_daemon = ctx.invoked_subcommand in ("run", "simulate")
        self.feedback = Feedback(1 if self._is_daemon else usable_cores())

    @cached_property
    def settings(self) -> "Settings":
        from firmware.settings_file import load

        return load(self.settings_file)

    def rig(self) -> "Rig":
        """This device's hardware, which is let go when the command ends."""
        from firmware.daemon.rigging import board_named, rig_of

        return self._ctx.with_resource(rig_of(board_named(self.board_name), self.settings))

    def stop_on_signals(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.feedback.stop.set())

    @cached_property
    def store(self) -> Store:
        return self._ctx.with_resource(Store(self.store_folder))

    def analyst(self, fetch: bool = True) -> "Analyst":
        from firmware.analysis.analyst import Analyst
        from firmware.analysis.engine import Engine

        thrifty = not self._is_daemon  # a command may meet a huge photo, and may run beside the daemon
        return Analyst(Engine(self.store, self.engine_name, self.feedback, self.model_folder, fetch, thrifty))


def _refuse_bundle(folder: Path) -> None:
    """A backup would pass for a store that has lost its marker, and a repair would write to it."""
    if os.path.lexists(folder / "facts.log") and not os.path.lexists(folder / MARKER):
        from store.source import BUNDLE_MARKER  # loads numpy

        if os.path.lexists(folder / BUNDLE_MARKER):
            raise LookbackError(
                f"{folder}: is a backup, not a store. To use or verify it, `restore` it to a new --store"
            )


def repair_advice(folder: Path) -> str:
    return COPY_FIRST if is_read_only(folder) else "Run `lookback check --repair`"


@contextmanager
def advising_repair(given: Path | None) -> Iterator[None]:
    """Damage that a repair of the store can mend says so, at whatever point of a command it is met."""
    folder = given or default_store_folder()
    try:
        yield
    except BAD_PAGE as error:
        raise DamageError(f"{folder}: a database is damaged ({error}). {repair_advice(folder)}") from error
    except DamageError as error:
        said, advice = str(error), repair_advice(folder)
        mendable = said.startswith(tuple(str(folder / name) for name in _MENDABLE)) or COPY in said
        if not mendable or advice in said:
            raise
        raise DamageError(f"{said}. {advice}") from error


FOLDER = click.Path(file_okay=False, path_type=Path)
paths_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
