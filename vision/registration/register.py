"""Search, verify, and refine as far as the two photos allow."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from vision.arrays import Array, size_of
from vision.flow import length, moved, warped
from vision.geometry import Pose, Size
from vision.registration.blocks import Matches, matched_blocks
from vision.registration.photo import Photo
from vision.registration.search import Proposal, proposal, search
from vision.registration.tracking import evened, followed, tracked
from vision.registration.turn_fit import FITS_WITHIN, fitted

# Two views in like light and of like materials, as two streets are, share more by chance.
LIKENESSES, MIN_STRENGTHS = (0.55, 0.7, 0.85, 0.94, 0.98), (5.7, 7.0, 10.5, 10.5, 16.0)
HOPELESS_STRENGTH = 4.5
STRENGTH_PER_BLOCK = 0.1  # that bears the search out on its own
MIN_BLOCKS, MIN_TRACKS = 12, 40
MIN_TRACKED_SHARE = 0.4
# In shares of the width:
BLOCK_ERROR, TRACK_ERROR = 2 / 640, 0.45 / 640
NEAR = 12 / 640
MAX_ROUNDS = 3
ROUND_TRIP_PX = 0.5
LEVELS = 3  # of the tracker's pyramid, above the photo itself
GRID = 6  # cells each way, for `spread`


@dataclass(frozen=True, eq=False)
class Registration:
    second_from_first: Array  # (3, 3), the homography that fits most of the view
    strength: float  # of the evidence that they show one thing, in deviations over chance
    likeness: float  # of their light and materials, up to 1
    matches: Matches  # the same things in each, those that parallax moved included
    inliers: Array  # (n,): which of the matches the homography fits
    is_tracked: bool  # the matches are corners, good to a pixel; otherwise they are blocks, good to a few

    @property
    def spread(self) -> float:
        """The share of the photos' overlap in which matches were found."""
        starts, _, sought = self.matches
        starts = starts if self.is_tracked else starts[self.inliers]  # a block that strays may be chance
        found, sought_in = ({*((each * GRID).astype(int) @ [1, GRID])} for each in (starts, sought))
        return len(found) / max(len(sought_in), 1)

    def foreground(self, pose: Pose, size: Size) -> float:
        """The share found of the lowest third of what was sought, by the first photo's pose and size.

        Low things tend to be near. Far things line up from anywhere, so only near ones prove the spot.
        """
        starts, _, sought = self.matches
        if not len(sought):
            return 0.0
        up = np.array([0, -1, 0]) if pose.up is None else pose.up
        found, sought = (pose.rays(points * size, size) @ up for points in (starts, sought))
        top = np.quantile(sought, 1 / 3)
        return float((found <= top).sum() / (sought <= top).sum())


def register(first: Photo, second: Photo, is_fixed: bool = False) -> Registration | None:
    """None unless the photos show the same thing. That may be only a skyline, seen from another spot."""
    found = search(first, second, is_fixed)
    if found.strength < HOPELESS_STRENGTH:
        return None
    if abs(np.linalg.det(found.second_from_first)) < 2:
        return _refined(first, second, found, is_fixed)
    # The second has the longer lens, so its canvas is the one that both fill.
    back = found._replace(second_from_first=np.linalg.inv(found.second_from_first))
    if (swapped := _refined(second, first, back, is_fixed)) is None:
        return None
    matrix, (ends, starts, sought) = swapped.second_from_first, swapped.matches
    return replace(
        swapped, second_from_first=np.linalg.inv(matrix), matches=Matches(starts, ends, moved(matrix, sought))
    )


def _refined(first: Photo, second: Photo, found: Proposal, is_fixed: bool) -> Registration | None:
    one, matrix, aspects = first.canvas(), found.second_from_first, (first.aspect, second.aspect)
    other = second.canvas()
    corners = np.array([[0, 0], [1, 1]]) * one.size
    apart = moved(other.to_photo, corners) - moved(matrix @ one.to_photo, corners)
    if other.size != one.size or abs(apart).max() > BLOCK_ERROR:  # else they already lie on each other
        other = second.drawn(matrix @ one.to_photo, one.size)
    # A fresh pass samples the photo at other spots, which weakens a chance peak and sharpens a true one.
    strength = (found.strength + proposal(one, other, cost=found.cost).strength) / 2
    blocks = matched_blocks(one, other)
    strength += STRENGTH_PER_BLOCK * (blocks.misfits(matrix, first.aspect) < NEAR).sum()
    likeness = float(one.mean_feature @ second.canvas().mean_feature)
    if strength < np.interp(likeness, LIKENESSES, MIN_STRENGTHS):
        return None
    for rounds_left in reversed(range(MAX_ROUNDS)):
        if len(blocks.starts) < MIN_BLOCKS:
            break
        before, every = moved(matrix, blocks.sought), np.ones(len(blocks.starts), bool)
        matrix, _ = fitted(matrix, blocks.starts, blocks.ends, every, aspects, BLOCK_ERROR, is_fixed)
        if not rounds_left or length(moved(matrix, blocks.sought) - before).max() < NEAR:
            break
        blocks = matched_blocks(one, second.drawn(matrix @ one.to_photo, one.size))
    if not is_fixed and len((tracks := _tracks(first, second, matrix)).starts) >= MIN_TRACKS:
        _, agree = cv2.findHomography(*tracks[:2], cv2.USAC_ACCURATE, 3 * TRACK_ERROR, maxIters=300)
        if agree is not None and agree.sum() >= MIN_BLOCKS:
            matrix, inliers = fitted(matrix, *tracks[:2], agree.ravel() > 0, aspects, TRACK_ERROR, is_fixed)
            # When most corners are gone, as in another season, the blocks tell more about the foreground.
            if len(inliers) >= min(len(blocks.starts), MIN_TRACKED_SHARE * len(tracks.sought)):
                return Registration(matrix, strength, likeness, tracks, inliers, is_tracked=True)
    inliers = blocks.misfits(matrix, first.aspect) < FITS_WITHIN * BLOCK_ERROR
    return Registration(matrix, strength, likeness, blocks, inliers, is_tracked=False)


def _tracks(first: Photo, second: Photo, second_from_first: Array) -> Matches:
    in_pixels = second.to_pixels @ second_from_first @ first.from_pixels
    to_second = second_from_first @ first.from_pixels
    sought = second.shows(moved(to_second, first.corners))
    other = evened(warped(second.grey, in_pixels, size_of(first.grey), cv2.BORDER_REPLICATE))
    starts, ends = tracked(first.detail, other, first.corners[sought], first.patches[sought], LEVELS)
    kept = length(followed(other, first.detail, ends, LEVELS) - starts) < ROUND_TRIP_PX
    return Matches(
        moved(first.from_pixels, starts[kept]),
        moved(to_second, ends[kept]),
        moved(first.from_pixels, first.corners[sought]),
    )
