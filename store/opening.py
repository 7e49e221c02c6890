"""Opening a store's facts, whichever release made its index."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from store.database import OtherTablesError
from store.errors import DamageError, LookbackError
from store.facts import Facts
from store.index import Index
from store.log import Log
from store.read_only import databases_of
from store.salvage import indexed_bytes
from store.using import InUseError, using


@contextmanager
def opened_facts(folder: Path) -> Iterator[Facts]:
    """An index of another layout, older or newer, is made again from the log."""
    with ExitStack() as stack:
        databases = stack.enter_context(databases_of(folder))
        try:
            facts = Facts(folder, databases)
        except OtherTablesError:
            if databases == folder:
                stack.close()
                with suppress(InUseError), using(folder, alone=True):  # whoever has it may have done this
                    _drop_index(folder, databases)
                stack.enter_context(using(folder))
            else:
                _drop_index(folder, databases)
            facts = _second_try(folder, databases)
        with closing(facts.index):
            yield facts


def _drop_index(folder: Path, databases: Path) -> None:
    """Only if the log is sound as far as the index had come. If not, a repair needs both."""
    try:
        Index(databases / "index").close()
    except OtherTablesError:
        log, index = Log(folder / "facts.log"), databases / "index/data.mdb"
        for line in log.read_to(max(indexed_bytes(index), log.marked_bytes())):
            if isinstance(line, DamageError):
                raise line from None
        index.unlink()


def _second_try(folder: Path, databases: Path) -> Facts:
    try:
        return Facts(folder, databases)
    except OtherTablesError:
        raise LookbackError(
            f"{folder}: is in use, and this release must make its index again. Stop the daemon, and try again"
        ) from None
