"""What became of each file of an import."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from firmware.feedback import Feedback
from store.errors import BadFileError, DamageError

KNOWN = "already known"


class Imported:
    def __init__(self, feedback: Feedback) -> None:
        self._feedback = feedback
        self.found = 0
        self.counts = Counter[str]()  # "frame", "lesson", "view", "class", "place", "unchanged"
        self.views: dict[str, Path] = {}  # the file of each new view, by its key
        # "frame", "lesson", "view", KNOWN... or why the file was refused.
        # A zip has one, and so has each file in it, as ZIP/NAME.
        self.receipts: dict[Path, str] = {}
        self.refused: set[Path] = set()  # those whose receipt is a cause
        self.outcome = KNOWN  # of the item in hand
        self.unpacked: tuple[Path, Path] | None = None  # the folder in hand, and the zip that it came out of

    def shown(self, path: Path) -> Path:
        """As the user knows it: a member is named by its zip."""
        if self.unpacked and path.is_relative_to(self.unpacked[0]):
            return self.unpacked[1] / path.relative_to(self.unpacked[0])
        return path

    @contextmanager
    def one_item(self, files: list[Path]) -> Iterator[None]:
        """Give receipts for files that stand or fall together."""
        self.outcome = KNOWN
        try:
            yield
        except BadFileError as error:
            faulty = self.shown(Path(error.path))
            self._feedback.fail(BadFileError(faulty, error.cause))
            self._refuse(files, f"{faulty.name}: {error.cause}")
            self._refuse([faulty], error.cause)
        except DamageError as error:
            self._feedback.fail(error)
            self._refuse(files, str(error))
        else:
            for path in map(self.shown, files):
                if path not in self.refused and self.receipts.get(path, KNOWN) == KNOWN:
                    self.receipts[path] = self.outcome

    def count(self, what: str, changed: bool) -> bool:
        self.counts[what if changed else "unchanged"] += 1
        self.outcome = what if changed else KNOWN
        return changed

    def _refuse(self, files: list[Path], cause: str) -> None:
        for path in map(self.shown, files):
            self.receipts[path] = cause
            self.refused.add(path)
