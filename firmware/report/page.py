"""Writing the page."""

import base64
import gc
import hashlib
from datetime import date, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from store.disk import replacing
from store.errors import BadFileError

MARK = b'<meta name="generator" content="Lookback'


def check_path(path: Path) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise BadFileError(path, "a report's name must end in .html")
    if path.exists():
        with path.open("rb") as file:
            if MARK not in file.read(500):
                raise BadFileError(
                    path, "is already there and is not a report, so it is kept; choose another name"
                )


def write(said: dict[str, Any], path: Path) -> None:
    """What was `gathered`. Let go of the analyst first: matplotlib then takes the network's room."""
    gc.collect()
    from firmware.report.drawing import drawn

    pages = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters.update(day=_day, percent=_percent, counted=_counted, distance=_distance, drawn=drawn)
    pages.filters.update(number="{:,}".format, day_of_year=_day_of_year)
    said = said | {"style": _inline("page.css"), "script": _inline("slider.js")}
    with replacing(path) as file:
        for text in pages.get_template("page.html").generate(said):
            file.write(text.encode(errors="replace"))


def _inline(name: str) -> dict[str, str]:
    """One of our own files, and the hash by which the page's policy allows it."""
    text = (files(__package__) / "templates" / name).read_text("utf-8")
    return {"text": Markup(text), "hash": base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}


def _day(time: date | datetime | None) -> str:
    return f"{_day_of_year(time)}\N{NO-BREAK SPACE}{time.year}" if time else "no date"


def _day_of_year(time: date) -> str:
    return f"{time.day}\N{NO-BREAK SPACE}{time:%b}"


def _percent(share: float | None) -> str:
    return "\N{EN DASH}" if share is None else "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _distance(metres: float | None) -> str:
    if metres is None:
        return "\N{EN DASH}"
    return f"{metres:.0f}\N{NO-BREAK SPACE}m" if metres < 1000 else f"{metres / 1000:.1f}\N{NO-BREAK SPACE}km"
