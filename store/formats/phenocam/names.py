"""Where an archive keeps a photo, and the notes beside it."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path, PurePath

from anyascii import anyascii

from store.errors import BadFileError
from store.formats.files import MAX_NOTE_BYTES, blaming, find_file, read_bytes

SET_ASIDE = "flagged"  # a site's folder that PhenoCam's tools do not read
ROI_FOLDER = "ROI"
MAX_SITE_LENGTH = 60

_PHOTO = re.compile(r"(.+?)(_IR)?_(\d{4}_\d\d_\d\d_\d{6})(-\d+)?\.jpe?g", re.IGNORECASE)
_TIME = "%Y_%m_%d_%H%M%S"
_NO_SITE_NAMES = re.compile(r"con|prn|aux|nul|com\d|lpt\d|na|nan|null|none|true|false|(\d.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class NamedPhoto:
    site: str
    is_infrared: bool
    spelled_time: str
    site_folder: Path | None  # None if it does not lie where an archive would keep it

    def time(self, path: Path) -> datetime:
        with blaming(path, "its name holds no real date and time"):
            return datetime.strptime(self.spelled_time, _TIME)


def named_photo(path: Path) -> NamedPhoto | None:
    if not (found := _PHOTO.fullmatch(path.name)):
        return None
    site, time, folder = found[1], found[3], path.absolute().parent
    top = None
    if folder.parts[-2:] == (time[:4], time[5:7]):
        top = folder.parent.parent
    elif folder.parts[-2:] == (site, SET_ASIDE):
        top = folder.parent
    return NamedPhoto(site, bool(found[2]), time, top)


def site_name(name: str) -> str:
    """Safe as a folder on any system, and read as text by spreadsheets and pandas."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "-", anyascii(name))[:MAX_SITE_LENGTH].strip("-_.")
    plain = re.sub(r"_(IR)$", r"-\1", plain, flags=re.IGNORECASE)
    return f"site{plain}" if _NO_SITE_NAMES.fullmatch(plain.partition(".")[0]) else plain


def photo_path(site: str, time: datetime) -> PurePath:
    """Below the site's folder."""
    return PurePath(f"{time:%Y}", f"{time:%m}", f"{site}_{time:{_TIME}}.jpg")


def read_meta(photo: Path) -> dict[str, int]:
    """The exposure and the balance, where the .meta beside a photo gives them."""
    path = find_file(photo.parent, f"{photo.stem}.meta")
    if path is None:
        return {}
    with blaming(path):
        text = read_bytes(path, MAX_NOTE_BYTES).decode("utf-8-sig", "replace") if path.stat().st_size else ""
    if "\0" in text:
        raise BadFileError(path, "is not text")
    text = text.replace("\r", "\n")
    pairs = re.findall(r"(?im)^[ \t]*(exposure|balance)[ \t]*=[ \t]*(-?\d{1,15})[ \t]*$", text)
    return {key.lower(): int(value) for key, value in pairs}


def meta_text(meta: dict[str, int]) -> str:
    return "".join(f"{key}={value}\n" for key, value in meta.items())
