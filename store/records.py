"""The kinds of fact in format 1, and the value of each. docs/store.md gives their keys."""

from typing import Any, Literal, NotRequired, TypedDict

from store.checksum import digest
from store.fact import Fact
from store.names import fold

FRAME = "frame"  # Shot
LESSON = "lesson"  # Lesson
VIEW = "view"  # View
CALIBRATION = "calibration"  # Calibration
GUESS = "guess"  # True, under a digest of a mask that went out for correction
REFUSAL = "lesson-refusal"  # True, under what a removed lesson was taught as: that file is not taken again
SKIP = "skip"  # the x and y of each spot of a photo that is not to be asked about
MEND = "calibration-mend"  # Mounting, under the key of a calibration that had none
DEVICE = "device"  # Calibrated, under a device's id
CLOCK = "clock"  # Anchor, under a boot's id
CLASS = "class"  # a name
PLACE = "place"  # a name
VISIT = "visit"  # Visit, under its frame's key
SITE = "place-site"  # Site, under a place's id
DELETION = "deletion"  # its photo's digest, under a frame's key: that frame and its visit never stand
UNLEARNED = "view-deletion"  # True, under a photo's digest: no view that a visit made of it stands
ERASURE = "erasure"  # True, under the digest of a photo that was purged
STATION = "station"  # Station, under the digest of its folded name
PRUNED = "pruned"  # Kept, under a frame's key
TRACKED = "tracked"  # Tracked, under a frame's key
REGION = "region"  # Drawn, under a digest of its station, its name and where it starts
FREEZE = "region-freeze"  # the keys of the frames that regions by class come from, under a station's key
VERDICT = "frame-verdict"  # whether a person holds a frame fit for summaries, under its key
MOVE = "view-move"  # True, under a frame's key: a person says that the fixed camera moved there
SAME_VIEW = "same-view"  # under a frame's key, that of an earlier one which a person says has the same view
MOVING = "class-moving"  # whether a class moves, and so is no landmark
GREEN = "class-green"  # whether a class counts towards the green view
RIG = "class-rig"  # whether a class is part of what carries the camera, and so no part of the view


def fate_of(kind: str) -> str:
    """For a class or a place: {"into": the id that it was merged into, or None if it was removed}."""
    return f"{kind}-fate"


def listing_of(kind: str) -> str:
    """For a class or a place: True, so that it counts though nothing is taught of it."""
    return f"{kind}-listing"


TAUGHT = (  # the kinds that a revision is made of
    *(kind for name in (CLASS, PLACE) for kind in (name, fate_of(name), listing_of(name))),
    *(LESSON, MOVING, GREEN, RIG, VIEW, VISIT, SITE, REGION, FREEZE, VERDICT, MOVE, SAME_VIEW),
)


class Mounting(TypedDict):
    hfov_deg: float
    camera_from_imu: list[list[float]] | None  # with None, no horizon is trusted


class Calibration(Mounting):
    """What was in force when a frame was taken."""

    device: NotRequired[str]
    site: NotRequired[list[float]]  # latitude and longitude, from the settings
    declination_deg: NotRequired[float]  # from the settings; east is positive


class Calibrated(TypedDict, total=False):
    """What `lookback calibrate` has found of one device."""

    camera_from_imu: list[list[float]]
    hfov_deg: float
    time_offset_s: float  # add it to a photo's time to get the IMU's
    # For "gyro", "accelerometer" and "compass": corrected = matrix @ (reading - offset)
    offsets: dict[str, list[float]]
    matrices: dict[str, list[list[float]]]


class Anchor(TypedDict):
    """A moment of one boot whose UTC is known."""

    monotonic_s: float
    utc_s: float
    source: str  # "system" for an RTC; any other source also overrules a trusted clock


class Attitude(TypedDict):
    """The filter's state at an exposure, as in vision.attitude."""

    world_from_imu: list[float]
    gyro_only: list[float]
    has_heading: bool
    settled: bool
    epoch: int


class Moment(TypedDict):
    boot: str
    monotonic_s: float
    utc_s: float
    trusted: bool


class Shot(TypedDict):
    """A photo and what was measured with it. Camera pose and UTC are derived from these."""

    photo: str
    source: str
    # Taken by a device, live or recorded:
    moment: NotRequired[Moment]
    calibration: NotRequired[str]
    attitude: NotRequired[Attitude]
    accuracy_m: NotRequired[float]  # of `position`
    utc_offset_h: NotRequired[float]  # of the wall clock, if the settings name a time zone
    # Imported:
    original: NotRequired[str]  # the digest of the user's file, if that was not a JPEG
    pose: NotRequired[dict[str, float]]
    taken: NotRequired[str]  # ISO 8601, with no offset if the photo gave none
    bearing: NotRequired[tuple[float, Literal["true", "magnetic"]]]  # of the lens, from EXIF
    # Either:
    station: NotRequired[str]  # the name of the fixed camera, if it is one's
    exposure: NotRequired[int]  # as a PhenoCam archive gave it
    auto_balance: NotRequired[bool]  # a fixed camera's white balance was automatic
    position: NotRequired[list[float]]  # latitude, longitude


Dab = tuple[str, float, float, float]  # class id, x, y, radius


class Lesson(TypedDict):
    shot: Shot
    classes: list[str]  # the id that each value of the mask stands for
    mask: str  # a PNG, in base64
    taught_as: str  # a digest of what the user gave, to know it again
    dabs: NotRequired[list[Dab]]  # they are in the mask too, and outlast a change of file


class View(TypedDict):
    place: str
    name: str
    shots: list[Shot]  # one photo, or a turn-back-and-look pair
    taught_as: str
    from_visit: NotRequired[bool]  # learned from a confirmed visit, so never the photo to return to


class Site(TypedDict, total=False):
    """What a table of places says of one."""

    position: list[float]  # latitude, longitude
    note: str


class Station(TypedDict):
    """A fixed camera."""

    name: str
    position: NotRequired[list[float]]  # latitude, longitude
    elevation_m: NotRequired[float]
    utc_offset_h: NotRequired[float]  # of local standard time


class Tracked(TypedDict, total=False):
    """What a GPX track says of a frame. It overrules the shot."""

    position: list[float]
    time: str  # ISO 8601, with an offset


class Drawn(TypedDict):
    """One mask of a region that a person drew."""

    station: str
    name: str
    mask: str  # a 1-bit PNG in base64, white inside
    frame: NotRequired[str]  # the key of the frame that it was drawn on
    since: NotRequired[str]  # ISO 8601; with no offset, the station's standard time
    until: NotRequired[str]


class Kept(TypedDict):
    """A frame's results by part, from when `prune` removed its photo."""

    photo: str
    revision: str  # of the teaching that made them
    labels: dict[str, float]
    place: dict[str, str | None]
    flags: list[str]
    shift: NotRequired[Any]  # these three for a fixed camera
    greenness: NotRequired[Any]
    printed: NotRequired[tuple[float, float]]  # the shares of the height that date bars take, above and below
    masks: NotRequired[dict[str, list[str]]]  # by region, the ids of the mask that its greenness is of


def station_key(name: str) -> str:
    return digest(fold(name))


class Visit(TypedDict):
    """A person's word on where a frame was taken. It overrules recognition."""

    place: str | None  # None: at no known place
    view: str
    note: str


def content_of(shot: Shot) -> str:
    """The digest of the photo as the user knows it. Lessons and views are kept under it."""
    return shot.get("original", shot["photo"])


def has_pose(shot: Shot) -> bool:
    return shot["attitude"]["settled"] if "attitude" in shot else "pitch_deg" in shot.get("pose", {})


def shots_in(fact: Fact) -> list[Shot]:
    if fact.value is None or fact.kind not in (FRAME, LESSON, VIEW):
        return []
    if fact.kind == VIEW:
        return list(fact.value["shots"])
    return [fact.value["shot"] if fact.kind == LESSON else fact.value]


def photos_in(*facts: Fact) -> set[str]:
    return {shot["photo"] for fact in facts for shot in shots_in(fact)}


def names_in(fact: Fact) -> list[tuple[str, str]]:
    """The kind and id of each class or place that a fact refers to."""
    if fact.kind == FRAME and "station" in fact.value:
        return [(STATION, station_key(fact.value["station"]))]
    if fact.kind == LESSON:
        return [(CLASS, key) for key in sorted(set(fact.value["classes"]))]
    return [(PLACE, fact.value["place"])] if fact.kind in (VIEW, VISIT) and fact.value["place"] else []
