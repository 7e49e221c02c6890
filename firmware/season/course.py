"""What is known of a fixed camera's views, up to some frame.

All here is plain JSON, so that it can be put away after any frame and taken up again.
"""

from typing import TypedDict

import numpy as np

from vision.fixed_view import apart_px

Matrix = list[list[float]]
IDENTITY: Matrix = np.eye(3).tolist()


class Aim(TypedDict):
    """Where a frame looks."""

    origin: str  # the reference frame, or the first frame of something that could not be registered with it
    matrix: Matrix  # from the origin's photo


class Seen(TypedDict, total=False):
    """All that is taken from a photo."""

    flags: list[str]
    clearness: float
    paleness: float
    against: str  # the frame that it was measured against; itself, if it is like no other
    step: Matrix  # from that frame's photo
    share: float  # of that frame's corners that were found


class Keyframe(TypedDict):
    frame: str
    aim: Aim
    clearness: float
    used: int  # when last, in frames


class Run(TypedDict):
    """Frames that agree with each other and not with the view. Once there are enough, it is a view."""

    start: int  # how many frames came before its first
    start_s: float | None
    bare_since_s: float | None  # when its frames began to come with no fog or snow between them
    frames: list[str]  # the first few
    aims: list[Aim]  # of the last few
    before: str  # the last frame seen in the view before
    is_drift: bool
    clearness: float


class Settled(TypedDict):
    start: int
    first: str
    aim: Aim
    before: str | None
    is_drift: bool
    is_inferred: bool  # only from a day of another scene: no move was measured, by the picture or the IMU


class Course(TypedDict):
    count: int  # of frames
    clear: int  # of those, the ones seen in their view
    views: list[Settled]
    keyframes: list[Keyframe]  # oldest first
    keyframe_at: int  # the count when the last was made
    runs: list[Run]
    accepted: list[int]  # the starts of runs that proved to be no strays
    hidden: list[tuple[int, int]]  # spans of frames that passed for a view, until the old one came back
    paleness: float  # of the reference
    unseen: str | None  # the first of the white frames that have hidden the view for a day, while they do
    needed: list[str]  # the frames whose photos a rebuild reads
    last: tuple[str, Aim] | None  # the last frame seen in its view


class Step(TypedDict):
    """One clear frame."""

    frame: str
    aim: Aim
    seen: Seen
    time_s: float | None
    has_photo: bool
    has_turned: bool | None  # since the last frame in the view, by the IMU; None if that cannot tell


def new_course() -> Course:
    return Course(
        count=0,
        clear=0,
        views=[],
        keyframes=[],
        keyframe_at=0,
        runs=[],
        accepted=[],
        hidden=[],
        paleness=1.0,
        unseen=None,
        needed=[],
        last=None,
    )


def between_px(one: Aim, other: Aim) -> float:
    if one["origin"] != other["origin"]:
        return np.inf
    return apart_px(np.array(one["matrix"]), np.array(other["matrix"]))
