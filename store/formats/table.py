"""CSV tables, read as people and spreadsheets save them, and written so that text stays text."""

import codecs
import csv
import json
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

from store.disk import replacing
from store.errors import BadFileError
from store.formats.files import blaming, check_file

MAX_TITLE_LINES = 100
MAX_LINE_LENGTH = 100_000
MAX_ROW_LINES = 50  # a quoted cell may hold line breaks
MAX_REPORTS = 5
SEPARATORS = ",;\t|"

_COLUMN = re.compile(r"#?\s*(.*?)\s*(?:[(\[]\s*(.*?)\s*[)\]])?", re.DOTALL)  # "name" or "name (unit)"
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class NoHeaderError(BadFileError):
    pass


class Table:
    """The rows below a header, one at a time. A row that cannot be used is skipped and reported."""

    def __init__(
        self,
        path: Path,
        file: TextIO,
        required: Sequence[str],
        optional: Sequence[str],
        headings: Mapping[str, str] | None = None,
        known_by: Sequence[str] = (),
    ) -> None:
        """`headings` has the words that may head each column. The header must also have those `known_by`."""
        self.path, self._headings = path, headings or {}
        self._file, self._line = file, 0
        self._ahead: deque[str] = deque()
        self._separator, header = self._find_header([*required, *known_by])
        names = [name for name, _ in header]
        for name in (*required, *optional):
            if names.count(name) > 1:
                raise BadFileError(path, f"has two columns called {name}")
        self.units = dict(header)  # by column; "" if the header gives none
        self._width = len(names)
        self._columns = [
            names.index(name) if name in names else self._width for name in (*required, *optional)
        ]

    def rows(self, skipped: "Skipped") -> Iterator[tuple[int, list[str]]]:
        """Each row's line number, and its cells in the order asked for; "" where it has none."""
        padding = [""] * (self._width + 1)
        while text := self._next_line():
            line = self._line
            cells = self._quoted_cells(text) if '"' in text else text.split(self._separator)
            if len(text) > MAX_LINE_LENGTH:
                skipped.add(line, f"longer than {MAX_LINE_LENGTH} characters")
            elif len(cells) > self._width and "".join(cells[self._width :]).strip():
                skipped.add(line, f"{len(cells)} cells under a header of {self._width}")
            elif "".join(cells).strip() and not text.startswith("# "):
                cells += padding
                yield line, [cells[column].strip() for column in self._columns]

    def _read_line(self) -> str:
        try:
            rest = text = self._file.readline(MAX_LINE_LENGTH + 1)
            while len(rest) > MAX_LINE_LENGTH and not rest.endswith("\n"):
                rest = self._file.readline(MAX_LINE_LENGTH + 1)
        except (OSError, UnicodeError) as error:
            raise BadFileError(self.path, f"cannot be read ({error})") from error
        return text

    def _next_line(self) -> str:
        self._line += 1
        return self._ahead.popleft() if self._ahead else self._read_line()

    def _quoted_cells(self, text: str) -> list[str]:
        """A quote that never closes spoils its own line, not the rest of the file."""
        while len(self._ahead) < MAX_ROW_LINES and (more := self._read_line()):
            self._ahead.append(more)
        reader = csv.reader(
            [text, *self._ahead], delimiter=self._separator, skipinitialspace=True, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error:
            return _cells_of_line(text, self._separator)
        for _ in range(reader.line_num - 1):
            self._next_line()
        return cells

    def _find_header(self, required: Sequence[str]) -> tuple[str, list[tuple[str, str]]]:
        missing = list(required)
        for text in islice(iter(self._next_line, ""), MAX_TITLE_LINES):
            for separator in SEPARATORS:
                header = self._renamed([_name_and_unit(cell) for cell in _cells_of_line(text, separator)])
                absent = [name for name in required if name not in dict(header)]
                if not absent:
                    return separator, header
                missing = min(missing, absent, key=len)
        raise NoHeaderError(
            self.path, f"has no column {', '.join(missing)}; its header needs {','.join(required)}"
        )

    def _renamed(self, header: list[tuple[str, str]]) -> list[tuple[str, str]]:
        plain = [re.sub(r"[\W_]", "", name) for name, _ in header]
        names: dict[str, str] = {}
        for column, words in self._headings.items():
            if word := next((it for it in words.split() if it in plain and it not in names), None):
                names[word] = column
        return [(names.get(word, name), unit) for word, (name, unit) in zip(plain, header, strict=True)]


def _cells_of_line(text: str, separator: str) -> list[str]:
    return next(csv.reader([text], delimiter=separator, skipinitialspace=True))


def _name_and_unit(cell: str) -> tuple[str, str]:
    match = _COLUMN.fullmatch(cell[:100].strip().casefold())
    return (match[1].replace(" ", "_"), match[2] or "") if match else ("", "")


class Skipped:
    """Reports the first few faults of a file one by one, and the others as a count."""

    def __init__(self, path: Path, report: Callable[[BadFileError], None]) -> None:
        self._path, self._report = path, report
        self._count = self._last_line = 0

    def add(self, line: int, cause: str) -> None:
        self._count += 1
        self._last_line = max(self._last_line, line)
        if self._count <= MAX_REPORTS:
            self._report(BadFileError(self._path, f"line {line} is left out: {cause}"))

    def finish(self) -> None:
        if self._count > MAX_REPORTS:
            more = self._count - MAX_REPORTS
            self._report(
                BadFileError(self._path, f"{more} more rows are left out, up to line {self._last_line}")
            )


@contextmanager
def open_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Table]:
    """Column names are asked for in lower case. Bytes that are not text become U+FFFD, in their own cell."""
    check_file(path)
    with blaming(path):
        with path.open("rb") as start:
            encoding = json.detect_encoding(start.read(4))
        file = path.open(encoding=encoding, errors="replace")
    with file:
        yield Table(path, file, required, optional)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """None is an empty cell. The file appears whole or not at all."""
    try:
        with replacing(path) as file:
            writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
            writer.writerow(map(inert, header))
            writer.writerows(map(inert, row) for row in rows)
    except OSError as error:
        raise BadFileError(path, f"cannot be written ({error.strerror or error})") from error


def inert(cell: object) -> object:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if (
        isinstance(cell, str)
        and cell.lstrip().startswith(("=", "+", "-", "@"))
        and not _NUMBER.fullmatch(cell)
    ):
        return f"'{cell}"
    return cell
