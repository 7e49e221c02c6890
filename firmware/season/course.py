"""What is known of a fixed camera's views, up to some frame.

All here is plain JSON, so that it can be put away after any frame and taken up again.
"""

from typing import NotRequired, TypedDict

import numpy as np

from vision.registration.fixed_view import apart_px

Matrix = list[list[float]]
IDENTITY: Matrix = np.eye(3).tolist()


class Aim(TypedDict):
    """Where a frame looks."""

    origin: str  # the first frame of its scene
    matrix: Matrix  # from the origin's photo


class Seen(TypedDict):
    """All that is taken from a photo. A flagged one has nothing else."""

    flags: list[str]
    clearness: NotRequired[float]
    paleness: NotRequired[float]
    against: NotRequired[str]  # the frame that it was measured against; itself, if it shows somewhere else
    step: NotRequired[Matrix]  # from that frame's photo
    # One of these two:
    share: NotRequired[float]  # of that frame's corners that were tracked
    strength: NotRequired[float]  # of its registration; 0 if it is only taken not to have moved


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
    before: str  # the last frame seen in its scene before it
    is_drift: bool
    clearness: float


class Settled(TypedDict):
    start: int
    first: str
    aim: Aim
    before: str | None
    is_drift: bool
    is_inferred: bool  # only from a day of another scene: no move was measured, by the picture or the IMU


class Step(TypedDict):
    """One clear frame."""

    frame: str
    aim: Aim
    seen: Seen
    time_s: float | None
    has_photo: bool
    has_turned: bool | None  # since the last frame in the view, by the IMU; None if that cannot tell


class Course(TypedDict):
    count: int  # of frames
    clear: int  # of those, the ones seen in their scene
    views: list[Settled]
    scene_since_s: float | None
    keyframes: list[Keyframe]  # oldest first
    keyframe_at: tuple[int, float | None]  # the count and the time when the last was made
    runs: list[Run]
    paleness: float  # of the reference
    unseen: str | None  # the first of the white frames that have hidden the view for a day, while they do
    needed: list[str]  # the frames whose photos a rebuild reads
    last: Step | None  # the last frame seen in its scene


def new_course() -> Course:
    return Course(
        count=0,
        clear=0,
        views=[],
        scene_since_s=None,
        keyframes=[],
        keyframe_at=(0, None),
        runs=[],
        paleness=1.0,
        unseen=None,
        needed=[],
        last=None,
    )


def between_px(one: Aim, other: Aim) -> float:
    if one["origin"] != other["origin"]:
        return np.inf
    return apart_px(np.array(one["matrix"]), np.array(other["matrix"]))


def seconds_between(before_s: float | None, after_s: float | None) -> float:
    """With a time unknown, it may be any length."""
    return np.inf if before_s is None or after_s is None else after_s - before_s
