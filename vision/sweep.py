"""The best turn-back-and-look pair among the frames of a sideways sweep, or of the last steps walked."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, TypeVar

import cv2
import numpy as np

from vision import depth, flow
from vision.arrays import Array, Image, size_of
from vision.depth import Depth
from vision.geometry import Pose
from vision.step import left_over_rad, turn_alone

T = TypeVar("T")

CORNERS, FEWEST_CORNERS = 150, 20
PARALLAX_QUANTILE = 0.8  # a view with some far and some near things has little at the median
ENOUGH_PX = 8.0  # of parallax, at depth's working size
CLEARLY_SHARPER = 1.15
MOST_TRIES = 3  # of the full measure, when a sweep ends
FRAMES_BETWEEN_TRIES = 5  # while it goes on

NO_FRAMES = "there are no photos"
FURTHER = "move further sideways"


@dataclass(frozen=True)
class Progress:
    share: float  # from 0 to 1, which it reaches only with depth in hand
    advice: str  # on the latest frame; empty when there is enough

    @property
    def enough(self) -> bool:
        return self.share == 1


@dataclass(frozen=True, eq=False)
class Choice(Generic[T]):
    """The payloads of a pair and the depth of its first; or the best single frame's, and the reason."""

    frames: tuple[T, ...]
    depth: Depth


@dataclass(eq=False)
class _Frame(Generic[T]):
    grey: Array
    pose: Pose
    payload: T
    sharpness: float
    flaw: str
    # Against the first frame:
    parallax_px: float = 0.0
    followed: float = 0.0  # the share of its corners

    @cached_property
    def keypoints(self) -> flow.Keypoints:
        return flow.keypoints(self.grey)

    @cached_property
    def corners(self) -> Array | None:
        return cv2.goodFeaturesToTrack(self.grey, CORNERS, 0.002, 20, blockSize=5)

    @property
    def merit(self) -> float:
        """Parallax beyond enough only costs overlap."""
        return min(self.parallax_px / ENOUGH_PX, 1) * math.sqrt(self.followed) * self.sharpness


class Sweep(Generic[T]):
    """Takes frames one at a time. Holds the first sharp one, and one more for each doubling of parallax.

    With `keep_first`, the pair starts with the very first frame or there is none.
    """

    def __init__(self, keep_first: bool = False) -> None:
        self._keep_first = keep_first
        self._first: _Frame[T] | None = None
        self._partners: dict[int, _Frame[T]] = {}
        self._found: Choice[T] | None = None
        self._advice = NO_FRAMES  # on the latest frame
        self._refusal = ""  # the full measure's, which says more
        self._wait = 0

    def add(self, image: Image, pose: Pose, payload: T) -> Progress:
        """For a live sweep: offer a frame, and measure as soon as that looks worthwhile."""
        if not self._found:
            frame = self._offer(image, pose, payload)
            self._wait -= 1
            if frame.parallax_px >= ENOUGH_PX and self._wait <= 0:
                self._wait = FRAMES_BETWEEN_TRIES
                self._try(self._partners[_octave(frame)])
            if not self._found:
                stuck = frame.parallax_px >= ENOUGH_PX
                best_px = max((each.parallax_px for each in self._partners.values()), default=0.0)
                share = 0.9 * min(max(best_px, frame.parallax_px) / ENOUGH_PX, 1)
                return Progress(share, self._refusal if stuck else self._advice)
        return Progress(1.0, "")

    def finish(self, tries: int = MOST_TRIES) -> Choice[T]:
        """The best that the frames so far allow. More may still be added."""
        ranked = sorted(self._partners.values(), key=lambda frame: -frame.merit)
        reasons = [self._try(frame) for frame in ranked[:tries] if not self._found]
        frames = (self._first.payload,) if self._first else ()
        return self._found or Choice(frames, Depth(reason=[*reasons, self._refusal or self._advice][0]))

    def _offer(self, image: Image, pose: Pose, payload: T) -> _Frame[T]:
        grey, first = depth.working_grey(image), self._first
        frame = _Frame(grey, pose, payload, *depth.quality(grey))
        if first is None or (first.flaw and not self._keep_first and frame.sharpness > first.sharpness):
            self._first, self._advice = frame, frame.flaw or FURTHER
        elif flaw := first.flaw or frame.flaw:
            self._advice = flaw
        elif grey.shape != first.grey.shape:
            self._advice = depth.TWO_SIZES
        elif not _compare(first, frame):
            self._advice = depth.NOT_ONE_VIEW
        else:
            self._advice = FURTHER
            # Pressing the button shakes the camera. A sharper frame of the same view is the one meant.
            barely_moved = frame.parallax_px < ENOUGH_PX / 2 and frame.followed > 0.6
            if barely_moved and not self._keep_first and frame.sharpness > CLEARLY_SHARPER * first.sharpness:
                self._first, self._partners = frame, {}
            elif frame.parallax_px > depth.RELIEF_PX:
                held = self._partners.get(_octave(frame), frame)
                self._partners[_octave(frame)] = max(held, frame, key=lambda each: each.merit)
        return frame

    def _try(self, second: _Frame[T]) -> str:
        first = self._first
        assert first
        del self._partners[_octave(second)]
        found = depth.measure_greys((first.grey, second.grey), first.pose, second.pose)
        if not found.reason:
            self._found = Choice((first.payload, second.payload), found)
        self._refusal = found.reason
        return found.reason


def choose(
    frames: Iterable[tuple[Image, Pose, T]], keep_first: bool = False, tries: int = MOST_TRIES
) -> Choice[T]:
    """The best pair of a whole sweep. Each frame is a picture, its pose and a payload."""
    sweep = Sweep[T](keep_first)
    for frame in frames:
        sweep._offer(*frame)
    return sweep.finish(tries)


def _compare(first: _Frame[T], frame: _Frame[T]) -> bool:
    """Fill in how far the corners slid once the turn is undone. False if they cannot be followed."""
    overlay = flow.overlay(first.keypoints, frame.keypoints)
    if overlay is None or first.corners is None:
        return False
    starts, ends = flow.follow_corners(first.grey, frame.grey, first.corners, overlay)
    if len(starts) < FEWEST_CORNERS:
        return False
    size = size_of(first.grey)
    focal_px = first.pose.focal_px(size)
    here, there = first.pose.rays(starts + 0.5, size), frame.pose.rays(ends + 0.5, size)
    slides = left_over_rad(here, there, turn_alone(here, there, 1 / focal_px))
    frame.parallax_px = float(np.quantile(slides, PARALLAX_QUANTILE)) * focal_px
    frame.followed = len(starts) / len(first.corners)
    return True


def _octave(frame: _Frame[T]) -> int:
    return int(math.log2(frame.parallax_px))
