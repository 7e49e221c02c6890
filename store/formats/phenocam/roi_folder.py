"""Which files of an ROI folder are lists, whose they are, and what their regions are called."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from store.errors import BadFileError
from store.formats.fence import is_in_reach
from store.formats.files import blaming
from store.formats.phenocam.lists import ROI_ID, RoiRow
from store.formats.phenocam.names import named_photo
from store.formats.table import open_table
from store.formats.walk import is_litter
from store.names import fold

_ENDING = re.compile(r"[-_. ]roi\.csv$", re.IGNORECASE)
_LIKE_A_LIST = re.compile(r"(?<![a-z])roi(list)?(?![a-z])(?!.*\.(tiff?|png|jpe?g)$)", re.IGNORECASE)
_TABLE = re.compile(r"_(roistats|\dday|vector)", re.IGNORECASE)  # what vegindex and xROI keep beside a list


def roi_lists(folder: Path) -> Iterator[tuple[Path, str]]:
    """Each file that looks like a list by its name or its header, with any reason why it is not read."""
    with blaming(folder):
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
    for path in (it for it in paths if not is_litter(it.name) and is_in_reach(it) and not it.is_dir()):
        is_named_so = _LIKE_A_LIST.search(path.name) and not _TABLE.search(path.name)
        if _ENDING.search(path.name) or _has_header(path):
            yield path, "" if path.suffix.lower() == ".csv" else "its name does not end in .csv"
        elif is_named_so:
            yield path, "it is no CSV table with the column maskfile"


def _has_header(path: Path) -> bool:
    if path.suffix.lower() not in (".tif", ".tiff", ".png", ".jpg", ".jpeg"):
        with suppress(BadFileError), open_table(path, ["maskfile"]):
            return True
    return False


def site_of_list(path: Path, rows: list[RoiRow], sites: Collection[str]) -> str | None:
    """By its name, or else by its sample images, or else the only one. "" stands for any site."""
    by_name = {fold(site): site for site in sites}
    if (site := by_name.get(fold(_parts(path)[0]), by_name.get(""))) is not None:
        return site
    samples = (named_photo(Path(PureWindowsPath(row.sample_image).name)) for row in rows)
    meant = {fold(sample.site) for sample in samples if sample} or set(by_name)
    return by_name.get(meant.pop()) if len(meant) == 1 else None


def region_names(paths: Collection[Path], site: str) -> dict[Path, str]:
    """As DB_1000. A list with no such id, or with that of another, goes by its whole stem."""
    names: dict[Path, str] = {}
    for path in sorted(
        paths, key=lambda it: (fold(_parts(it)[0]) != fold(site), not _ENDING.search(it.name))
    ):
        taken = set(map(fold, names.values()))
        choices = _parts(path)[1], _stem(path)
        names[path] = next((it for it in choices if it and fold(it) not in taken), path.name)
    return names


def _stem(path: Path) -> str:
    return Path(_ENDING.sub(".csv", path.name)).stem


def _parts(path: Path) -> tuple[str, str]:
    """The site and the ROI id that a name gives; "" for an id that it lacks."""
    found = re.fullmatch(rf"(?:(.*)_)?({ROI_ID})", _stem(path))
    return (found[1] or "", found[2]) if found else (_stem(path), "")
