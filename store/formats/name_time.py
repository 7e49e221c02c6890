"""When a photo was taken, by its file's name. A name that can be read in two ways gives no time."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

NOON = 12  # for a date alone: in daylight, and on that day in any nearby zone
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{'|'.join(f'{it}|{it[:3]}' for it in MONTHS)}|sept)"
_GAP, _WORD_GAP = r"(?P<gap>[-_. ])", r"[-_., ]{0,2}"
_DATES = (
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
    rf"{_YEAR}{_GAP}(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    rf"(?P<day>\d\d?){_GAP}(?P<month>\d\d?)(?P=gap){_YEAR}",
    rf"(?P<month>\d\d?){_GAP}(?P<day>\d\d?)(?P=gap){_YEAR}",
    rf"{_YEAR}{_WORD_GAP}{_MONTH_NAME}{_WORD_GAP}(?P<day>\d\d?)",
    rf"(?P<day>\d\d?){_WORD_GAP}{_MONTH_NAME}{_WORD_GAP}{_YEAR}",
    rf"{_MONTH_NAME}{_WORD_GAP}(?P<day>\d\d?)[-_., ]{{1,2}}{_YEAR}",
)
_CLOCK = (
    r"(?:[-_., ]{1,3}(?:at )?|t|(?=\d{4}))"
    r"(?P<hour>[01]\d|2[0-3]|\d(?=[-_.:h]))[-_.:h ]?(?P<minute>[0-5]\d)"
    r"(?:[-_.:m ]?(?P<second>[0-5]\d)(?:\d{3}|\d{6})?)?(?!\d)"  # milliseconds or microseconds may follow
    r"(?:[-_\s]?(?P<half>[ap])m(?![a-z]))?"
    r"(?P<offset>z(?![a-z])|\+(?:0\d|1[0-4]):?[0-5]\d(?!\d))?"  # after a minus it could be a counter
)
# Looking ahead finds readings that overlap.
_SPELLINGS = [re.compile(rf"(?<!\d)(?={date}(?:{_CLOCK}|(?!\d)))") for date in _DATES]


class NameTime(NamedTuple):
    time: datetime
    has_clock: bool


def time_in_name(stem: str) -> NameTime | None:
    """A time to the second overrules any other date in the name, such as the day of a camera's setting up."""
    readings = list(_readings(stem.lower()))
    best = {reading for reading, has_seconds in readings if has_seconds} or {it for it, _ in readings}
    return best.pop() if len(best) == 1 else None


def _readings(stem: str) -> Iterator[tuple[NameTime, bool]]:
    for found in (found for spelling in _SPELLINGS for found in spelling.finditer(stem)):
        month, hour = found["month"], int(found["hour"] or NOON)
        number = int(month) if month.isdigit() else [it[:3] for it in MONTHS].index(month[:3]) + 1
        if found["half"]:
            hour = hour % 12 + 12 * (found["half"] == "p")
        clock = hour, int(found["minute"] or 0), int(found["second"] or 0)
        with suppress(ValueError):
            zone = datetime.strptime(found["offset"].upper(), "%z").tzinfo if found["offset"] else None
            time = datetime(int(found["year"]), number, int(found["day"]), *clock, tzinfo=zone)
            yield NameTime(time, bool(found["hour"])), bool(found["second"])
            if digits := re.match(r"\d{12}(?!\d)", stem[found.start() :]):  # the year may have two digits
                yield NameTime(datetime.strptime(digits[0], "%y%m%d%H%M%S"), True), False
