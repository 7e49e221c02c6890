"""Latitudes and longitudes as people type them. Each function raises ValueError with the cause."""

import re
from contextlib import suppress

from store.formats.files import to_float

MAX_LENGTH = 100
_NUMBER = r"(\d[.,]\d+E[-+]\d\d|\d+(?:[.,]\d+)?)"
_DEGREE, _MINUTE = "°º˚", "'\N{PRIME}\N{RIGHT SINGLE QUOTATION MARK}\N{ACUTE ACCENT}"
_SECOND = '"\N{DOUBLE PRIME}\N{RIGHT DOUBLE QUOTATION MARK}'
_ANGLE = re.compile(
    rf"([NSEW]?) ?([-+\N{{MINUS SIGN}}]?){_NUMBER}"
    rf"(?:(?: ?[{_DEGREE}D:] ?| ){_NUMBER}"
    rf"(?:(?: ?[{_MINUTE}:] ?| ){_NUMBER} ?(?:[{_SECOND}]|[{_MINUTE}]{{2}})?| ?[{_MINUTE}])?| ?[{_DEGREE}])?"
    r" ?([NSEW]?)"
)


def from_two(latitude: str, longitude: str) -> list[float]:
    return [_degrees(latitude, "latitude", "NS", 90), _degrees(longitude, "longitude", "EW", 180)]


def from_one(text: str) -> list[float]:
    """Latitude comes first, unless letters say otherwise. It must split in just one way."""
    plain, readings = _plain(text).strip("()[] "), set()
    for gap in re.finditer(r" ?[,;/] ?| |(?<=[NSEW])(?=\d)", plain):
        halves = [plain[: gap.start()], plain[gap.end() :]]
        if re.fullmatch(r"-?\d+,\d+", plain) or any(re.fullmatch(r"[^ ]*\d \d[\d .,]*", it) for it in halves):
            continue  # one number with a decimal comma, or bare numbers that need not be minutes
        if re.search("[EW]", halves[0]) and re.search("[NS]", halves[1]):
            halves.reverse()
        with suppress(ValueError):
            readings.add(tuple(from_two(*halves)))
    if len(readings) != 1:
        raise ValueError(f"{text!r:.60} is not clearly a latitude and a longitude, as in 48.137, 11.575")
    return list(readings.pop())


def _plain(text: str) -> str:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"a position has at most {MAX_LENGTH} characters")
    return " ".join(text.upper().split())


def _degrees(text: str, what: str, letters: str, limit: float) -> float:
    if not (found := _ANGLE.fullmatch(_plain(text))):
        raise ValueError(f"the {what} {text!r:.40} is not in degrees, as in 48.137 or 48°08'13\"{letters[0]}")
    before, sign, *numbers, after = found.groups()
    parts, letter = [to_float(each) for each in numbers if each], before + after
    negative = sign not in ("", "+")
    if letter not in ("", *letters) or (letter and negative):
        raise ValueError(f"the {what} {text!r} takes either a sign, or {' or '.join(letters)}")
    if any(part >= 60 for part in parts[1:]) or any(part % 1 for part in parts[:-1]):
        raise ValueError(f"the {what} {text!r} is not whole degrees, then minutes and seconds below 60")
    degrees = sum(part / 60.0**place for place, part in enumerate(parts))
    if degrees > limit:
        raise ValueError(f"the {what} {text!r} is beyond {limit} degrees")
    return round(-degrees if negative or letter == letters[1] else degrees, 7) + 0.0
