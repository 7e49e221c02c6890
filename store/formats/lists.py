"""Class lists and tables of places, as spreadsheets save them."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from store.errors import BadFileError
from store.formats import positions
from store.formats.companions import split_name
from store.formats.files import MAX_NOTE_BYTES, blaming, read_bytes
from store.formats.masks import CLASS_LIST, MASK_ENDING, split_colour
from store.formats.table import SEPARATORS, NoHeaderError, Skipped, Table
from store.formats.walk import Folder
from store.records import CLASS, PLACE, Site

MAX_NOTE_LENGTH = 1000
# What other code pages look like in Windows-1252: a run of accents, or a sign or capital inside a word.
_GARBLED = re.compile(r"\ufffd|[\xa1-\xff]{4}|[a-z][ŽŸŠ\u201a†‡\u02c6]|[£¹³¯][a-z]")
_NO_NAME = re.compile(r"(grand )?total:?|```\w*", re.IGNORECASE)  # a sum, or what came with pasted text
_FILES = {
    CLASS: re.compile(r"classes\.(txt|csv|tsv)", re.IGNORECASE),
    PLACE: re.compile(r"places.*\.(txt|csv|tsv)", re.IGNORECASE),
}
# The headings of each column, the likeliest first. Case, spaces and punctuation do not count.
_CLASS_HEADINGS = {"name": "class classname classes name names label labels category"}
_PLACE_HEADINGS = {
    "name": "name placename sitename plotname pointname place site plot point photopoint station waypoint "
    "nom nombre ort places title label plotid siteid location id",
    "lat": "lat latitude latdeg latitudedeg latdd gpslat gpslatitude decimallatitude breite breitengrad "
    "latitud y northing",
    "lon": "lon longitude long lng londeg longitudedeg londd gpslon gpslongitude decimallongitude länge "
    "längengrad longitud x easting",
    "position": "position coordinates coordinate coords latlon latlong latlng latitudelongitude gps "
    "gpsposition gpscoordinates koordinaten location",
    "note": "note notes comment comments description desc remark remarks notiz bemerkung notas",
}
# The fullest header wins, since a title row may hold a word such as "Site".
_PLACE_HEADERS = (("name", "lat", "lon"), ("name", "position"), ("name", "note"), ("name",))


@dataclass(frozen=True)
class FoundList:
    path: Path
    kind: str  # CLASS or PLACE


@dataclass(frozen=True)
class Entry:
    line: int
    name: str
    site: Site
    columns: tuple[str, ...] = ()  # the keys of a Site that its table speaks of, if only to leave them empty


def list_kind(path: Path) -> str | None:
    return next((kind for kind, pattern in _FILES.items() if pattern.fullmatch(path.name)), None)


def take_lists(
    folders: Iterable[Folder | BadFileError],
) -> tuple[list[Folder | BadFileError], list[FoundList]]:
    """The other files, and the lists. Beside masks, classes.txt only names their values."""
    rest: list[Folder | BadFileError] = []
    found: dict[Path, FoundList] = {}
    for folder in folders:
        if isinstance(folder, Folder):
            for path in sorted(folder.files if folder.named is None else folder.named):
                if (kind := list_kind(path)) and not _names_masks(path, folder):
                    found[path] = FoundList(path, kind)
            folder = replace(folder, named=folder.named - set(found)) if folder.named else folder
        rest.append(folder)
    return rest, list(found.values())


def _names_masks(path: Path, folder: Folder) -> bool:
    return path.name.lower() == CLASS_LIST and any(split_name(it)[1] == MASK_ENDING for it in folder.files)


def read_list(found: FoundList, skipped: Skipped) -> list[Entry]:
    entries = (_classes if found.kind == CLASS else _places)(found.path, _text(found.path), skipped)
    return [entry for entry in entries if not _NO_NAME.fullmatch(entry.name)]


def _text(path: Path) -> str:
    data = read_bytes(path, MAX_NOTE_BYTES)
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeError as error:
        text = data.decode("cp1252", "replace")
        if json.detect_encoding(data) != "utf-8" or _GARBLED.search(text):
            cause = 'is neither Unicode nor clearly Windows-1252 text; save it as "CSV UTF-8"'
            raise BadFileError(path, cause) from error
        return text


def _classes(path: Path, text: str, skipped: Skipped) -> Iterator[Entry]:
    try:
        table = Table(path, io.StringIO(text, None), ("name",), (), _CLASS_HEADINGS)
        names = [(line, name) for line, (name,) in table.rows(skipped)]
    except NoHeaderError:
        names = _bare_names(path, text)
    return (Entry(line, split_colour(name)[0], Site()) for line, name in names if name.strip())


def _bare_names(path: Path, text: str) -> list[tuple[int, str]]:
    """With no header: one row of names, or the first text in each row."""
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if path.suffix.lower() == ".txt" and len(lines) > 1 and "\t" not in text:
        return [(number, line.strip()) for number, line in lines]  # as it would be read beside masks
    names = []
    for number, line in lines:
        with blaming(path):
            cells = next(csv.reader([split_colour(line)[0]], delimiter=max(SEPARATORS, key=text.count)))
        cells = [cell for cell in map(str.strip, cells) if cell and not cell.isdigit()]
        names += [(number, cell) for cell in (cells if len(lines) == 1 else cells[:1])]
    return names


def _place_table(path: Path, text: str) -> Table:
    for required in _PLACE_HEADERS:
        try:
            table = Table(
                path, io.StringIO(text, None), (), tuple(_PLACE_HEADINGS), _PLACE_HEADINGS, required
            )
        except NoHeaderError:
            continue
        if ("lat" in table.units) != ("lon" in table.units):
            raise BadFileError(path, "has only one of the columns lat and lon")
        return table
    raise BadFileError(path, "has no column of names; give it a header such as name,lat,lon,note")


def _places(path: Path, text: str, skipped: Skipped) -> Iterator[Entry]:
    table = _place_table(path, text)
    headed = {"position": "lat" in table.units or "position" in table.units, "note": "note" in table.units}
    columns = tuple(key for key, there in headed.items() if there)
    for line, (name, lat, lon, both, note) in table.rows(skipped):
        site = Site(note=note) if note else Site()
        try:
            if len(note) > MAX_NOTE_LENGTH:
                raise ValueError(f"a note has at most {MAX_NOTE_LENGTH} characters")
            if lat or lon:
                position = positions.from_two(
                    _sided(lat, table.units["lat"]), _sided(lon, table.units["lon"])
                )
            else:
                position = positions.from_one(both) if both and "lat" not in table.units else []
        except ValueError as error:
            skipped.add(line, str(error))
            continue
        if any(position):  # 0, 0 is what a receiver with no fix writes
            site["position"] = position
        yield Entry(line, name, site, columns)


def _sided(cell: str, unit: str) -> str:
    """Under a heading such as "Longitude (°W)", a bare number lies to the west."""
    side = re.fullmatch(r"(?:°|deg|degrees)? ?(s|w|south|west)", unit)
    return f"{cell} {side[1][0]}" if side and not re.search("[NSEW]", cell.upper()) else cell
