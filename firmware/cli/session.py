"""What the options before a command mean. Each thing is opened only if the command asks for it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from firmware.feedback import Feedback
from firmware.folders import default_model_folder, default_store_folder
from store.store import Store

if TYPE_CHECKING:
    from firmware.analysis import Analyst


class Session:
    def __init__(
        self, ctx: click.Context, store: Path | None, engine: str, model_folder: Path | None
    ) -> None:
        self._ctx = ctx
        self.store_folder = store or default_store_folder()
        self.model_folder = model_folder or default_model_folder()
        self.engine_name = engine
        self.feedback = Feedback()

    @cached_property
    def store(self) -> Store:
        return self._ctx.with_resource(Store(self.store_folder))

    def analyst(self, fetch: bool = True) -> "Analyst":
        from firmware.analysis import Analyst
        from firmware.engine import Engine

        return Analyst(Engine(self.store, self.engine_name, self.feedback, self.model_folder, fetch))


paths_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="PATH..."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
