"""Checking a fact from outside. The log is never rewritten, so a bad fact must not get into it."""

import base64
import re
from datetime import datetime
from typing import Annotated, Any, TypedDict

import msgspec

from store import records
from store.errors import BadFileError, DamageError
from store.fact import UNDO, Fact
from store.formats.annotation import MAX_CLASSES, MAX_MASK_PIXELS, MAX_NAME_LENGTH, Annotation, used_values
from store.formats.files import MAX_JSON_VALUES, blaming
from store.formats.pixels import DAMAGED
from store.formats.png import open_png
from store.records import CLASS, LESSON, PLACE, VIEW, Shot, content_of, fate_of, listing_of, shots_in

MAX_LINE_BYTES = 8_000_000
MAX_KEY_BYTES = 200
MAX_DABS = 10_000
LATEST_S = 1e11  # within the years that a date can have

FactId = Annotated[str, msgspec.Meta(pattern=r"\A0[0-9]{11}-[0-9a-f]{16}\Z")]  # the 0 leaves room to count on
NameId = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{24}\Z")]
Sha = Annotated[str, msgspec.Meta(pattern=r"\A[0-9a-f]{64}\Z")]
Name = Annotated[str, msgspec.Meta(pattern=rf"\A[^\x00-\x1f]{{1,{MAX_NAME_LENGTH}}}\Z")]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Triple = tuple[float, float, float]
Matrix = tuple[Triple, Triple, Triple]


class Fate(TypedDict):
    into: NameId | None


class _KeptFields(TypedDict):
    photo: Sha
    labels: dict[NameId, Share]
    place: dict[str, NameId | None]


SHAPES: dict[str, Any] = {
    records.FRAME: Shot,
    LESSON: records.Lesson,
    VIEW: records.View,
    records.VISIT: records.Visit,
    records.STATION: records.Station,
    records.TRACKED: records.Tracked,
    records.REGION: records.Drawn,
    records.FREEZE: list[str],
    records.SAME_VIEW: str,
    records.PRUNED: records.Kept,
    records.SITE: records.Site,
    records.CALIBRATION: records.Calibration,
    records.MEND: records.Mounting,
    records.DEVICE: records.Calibrated,
    records.CLOCK: records.Anchor,
    records.SKIP: list[tuple[Share, Share]],
    records.DELETION: Sha,
    **dict.fromkeys((CLASS, PLACE), Name),
    **dict.fromkeys(map(fate_of, (CLASS, PLACE)), Fate),
    **dict.fromkeys(map(listing_of, (CLASS, PLACE)), bool),
    **dict.fromkeys((UNDO, records.GUESS, records.REFUSAL, records.MOVING), bool),
    **dict.fromkeys((records.UNLEARNED, records.ERASURE), bool),
    **dict.fromkeys((records.GREEN, records.RIG, records.VERDICT, records.MOVE), bool),
}
KEYS: dict[str, Any] = {
    UNDO: FactId,
    **dict.fromkeys((LESSON, VIEW, records.ERASURE), Sha),  # these become file names
    **dict.fromkeys(
        (CLASS, PLACE, fate_of(CLASS), fate_of(PLACE), listing_of(CLASS), listing_of(PLACE)), NameId
    ),
}
_Seconds = Annotated[float, msgspec.Meta(ge=-LATEST_S / 4, le=LATEST_S / 4)]
_Position = tuple[
    Annotated[float, msgspec.Meta(ge=-90, le=90)], Annotated[float, msgspec.Meta(ge=-360, le=360)]
]
# What a field of this name must be, at any depth of a known kind.
FIELDS: dict[str, Any] = {
    **dict.fromkeys(("photo", "original"), Sha),
    **dict.fromkeys(("position", "site"), _Position),
    **dict.fromkeys(("utc_s", "monotonic_s"), _Seconds),
    **dict.fromkeys(("world_from_imu", "gyro_only"), tuple[float, float, float, float]),
    "camera_from_imu": Matrix | None,
    "offsets": dict[str, Triple],
    "matrices": dict[str, Matrix],
    "hfov_deg": Annotated[float, msgspec.Meta(gt=0, le=360)],
    "place": NameId | None,
    "classes": Annotated[list[NameId], msgspec.Meta(max_length=MAX_CLASSES)],
    "dabs": Annotated[list[tuple[NameId, Share, Share, Share]], msgspec.Meta(max_length=MAX_DABS)],
    "shots": Annotated[list[Any], msgspec.Meta(min_length=1, max_length=2)],
}


def vetted(line: bytes, where: str) -> Fact:
    """The fact on a line, if it has the shape of its kind. The mask of a lesson is left to `vet_mask`."""
    try:
        if sum(map(line.count, b",:[{")) > MAX_JSON_VALUES:
            raise ValueError(f"it has more than the limit of {MAX_JSON_VALUES} values")
        fact = Fact.decode(line, where)
        fact.encode()  # refuses NaN
        msgspec.convert([fact.id, fact.action, fact.key], tuple[FactId, FactId | None, str])
        msgspec.convert(fact.key, KEYS.get(fact.kind, str))
        if not re.fullmatch(r"[a-z-]{1,40}", fact.kind) or (fact.kind == UNDO and fact.action):
            raise ValueError("its kind is wrong")
        if not 0 < len(fact.key.encode()) <= MAX_KEY_BYTES or "/" in fact.key:
            raise ValueError("its key is wrong")
        if fact.value is not None and fact.kind in SHAPES:
            msgspec.convert(fact.value, SHAPES[fact.kind])
            msgspec.json.encode(fact.value)  # refuses half a character
            if fact.kind == records.PRUNED:  # its parts' names mean other things elsewhere
                msgspec.convert(fact.value, _KeptFields)
            else:
                _vet_fields(fact.value)
            if fact.kind in (LESSON, VIEW) and fact.key != content_of(shots_in(fact)[0]):
                raise ValueError("its key is not its photo's")
    except (ValueError, TypeError, RecursionError, msgspec.MsgspecError) as error:
        raise DamageError(f"{where}: is not a fact that can be used ({str(error)[:200]})") from error
    return fact


def _vet_fields(value: object) -> None:
    if isinstance(value, list):
        for each in value:
            _vet_fields(each)
    elif isinstance(value, dict):
        for name, each in value.items():
            if name in FIELDS:
                msgspec.convert(each, FIELDS[name])
            elif name in ("taken", "time", "since", "until"):
                datetime.fromisoformat(each)
            _vet_fields(each)


def vet_mask(lesson: records.Lesson, where: str) -> None:
    with blaming(where, f"a lesson's mask {DAMAGED}"):
        png = base64.b64decode(lesson["mask"])
        picture = open_png(png, where)
    if picture.mode != "L" or picture.width * picture.height > MAX_MASK_PIXELS:
        raise BadFileError(where, "a lesson's mask is too large, or is not grey")
    try:
        values = used_values(Annotation.from_png(lesson["classes"], png).mask)
    except BadFileError as error:
        raise BadFileError(where, f"a lesson's mask {DAMAGED}") from error
    if max(values, default=-1) >= len(lesson["classes"]):
        raise BadFileError(where, "a lesson's mask shows a class that it does not name")
