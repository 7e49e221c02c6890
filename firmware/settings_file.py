"""Reading, checking and changing the settings file. A change keeps the user's comments."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from firmware.settings import Settings
from store.disk import write_whole
from store.errors import BadFileError, SettingsError
from store.formats.files import read_text

MAX_BYTES = 100_000
MAX_LINE_LENGTH = 1000  # the parser's memory grows as the square of a dotted key


def load(path: Path) -> Settings:
    """The defaults, if there is no file."""
    try:
        return _parse(path, _text(path))
    except BadFileError as error:
        raise SettingsError(str(error)) from error


def change(path: Path, changes: Mapping[str, object]) -> Settings:
    """Set each "section.key"; None returns it to its default. Nothing is written unless all is right."""
    import tomlkit

    text = _text(path)
    _toml(path, text)
    document: Any = tomlkit.parse(text)
    for name, value in changes.items():
        section, key = _as_written(document, name.partition(".")[0]), key_named(path, name).name
        if not isinstance(table := document.get(section, {}), dict):
            raise _no_section(path, section)
        if value is None:
            table.pop(_as_written(table, key), None)
        else:
            document.setdefault(section, tomlkit.table())[_as_written(table, key)] = value
    settings = _parse(path, text := tomlkit.dumps(document))
    write_whole(path, text.encode())
    return settings


def key_named(path: Path, name: str) -> Field[Any]:
    section, _, key = name.lower().partition(".")
    found: Field[Any] = _field(
        path, _field(path, Settings, "section", section).type, f"key of [{section}]", key
    )
    return found


def _as_written(table: Mapping[str, object], name: str) -> str:
    return next((each for each in table if each.lower() == name.lower()), name.lower())


def _no_section(path: Path, name: str) -> BadFileError:
    return BadFileError(path, f"{name} is a section: write [{name.lower()}] once, on a line of its own")


def _text(path: Path) -> str:
    text = read_text(path, MAX_BYTES) if path.exists() and path.stat().st_size else ""
    # Text copied from a web page has no-break spaces. Those in quotes are the user's own.
    return re.sub("(?m)^[^\"'\n]+", lambda bare: bare[0].replace("\xa0", " "), re.sub("\r(?!\n)", "\n", text))


def _toml(path: Path, text: str) -> dict[str, Any]:
    if max(map(len, text.split("\n"))) > MAX_LINE_LENGTH:
        raise BadFileError(path, f"has a line over the limit of {MAX_LINE_LENGTH} characters")
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise BadFileError(
            path, f'is not valid TOML: {error}. Text needs quotes, as in size = "full"'
        ) from error


def _parse(path: Path, text: str) -> Settings:
    sections: dict[str, Any] = {}
    for name, table in _toml(path, text).items():
        section = _field(path, Settings, "section", name)
        if not isinstance(table, dict) or section.name in sections:
            raise _no_section(path, name)
        keys = [_field(path, section.type, f"key of [{name}]", key) for key in table]
        if len({key.name for key in keys}) < len(keys):
            raise BadFileError(path, f"[{name}] has one key twice, in different cases")
        try:
            values = {key.name: _checked(key, value) for key, value in zip(keys, table.values(), strict=True)}
            sections[section.name] = section.type(**values)
        except ValueError as error:
            raise BadFileError(path, f"[{name}] {error}") from error
    return Settings(**sections)


def _field(path: Path, owner: Any, what: str, name: str) -> Any:
    known = {each.name: each for each in fields(owner)}
    if name.lower() not in known:
        raise BadFileError(path, f'"{name}" is no {what}. The choices are: {", ".join(known)}')
    return known[name.lower()]


def _checked(key: Field[Any], value: Any) -> Any:
    if get_origin(key.type) is Literal:
        choice = value.lower() if isinstance(value, str) else value
        if choice in get_args(key.type):
            return choice
        wanted = "one of " + ", ".join(map(repr, get_args(key.type))).replace("'", '"')
    elif "limits" in key.metadata:
        (low, high), length = key.metadata["limits"], key.metadata["length"]
        numbers = value if length and isinstance(value, list) else [value]
        kinds = (float, int) if "float" in str(key.type) else (int,)
        if len(numbers) == (length or 1) and all(type(it) in kinds and low <= it <= high for it in numbers):
            return tuple(map(kinds[0], numbers)) if length else kinds[0](value)
        noun = "number" if float in kinds else "whole number"
        wanted = f"{f'a list of {length} {noun}s' if length else f'a {noun}'} from {low} to {high}"
    elif type(value) is key.type:
        return value
    else:
        wanted = "true or false" if key.type is bool else "text in quotes"
    raise ValueError(f"{key.name} is {value!r}, and must be {wanted}")
