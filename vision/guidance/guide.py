"""Advice for each live frame, against one first photo."""

import math
from dataclasses import replace

import cv2
import numpy as np

from vision.alignment import LEAST_TRACKS, Alignment, Features, align
from vision.arrays import Array, Image
from vision.geometry import Pose, Size
from vision.guidance.advice import NOTHING, PICTURE, SENSORS, Advice
from vision.guidance.offset import CLOSE_ENOUGH_DEG, as_step, as_turn, fitted_lens

STEEPEST_PITCH_DEG = 65.0  # nearer the vertical, heading and roll blur into one
LEAST_STEP_SHARE = 0.45  # of the step's length, for one of its three parts to be worth saying
LEAST_SPREAD = 0.3  # less could be one sign or hut that also stands elsewhere
LEAST_FOREGROUND = 0.3  # far things line up from anywhere, so only near ones prove the spot
MOST_ON_PLANE = 0.95
MOST_UNTRACKED_DEG = 20.0
SAME_LENS = 0.005
UPRIGHT = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])  # level, and facing north

NO_MATCH = "the picture does not match; look around"
BY_SENSORS = "by sensors only; the picture does not match"
OTHER_SPOT = "not the same spot; try a step to one side"
CROPPED = "the spot is unsure; the first photo is cropped, or the view is flat"
TOO_LITTLE = "too little of the view is the same to be sure"
FAR_ONLY = "only far things match; check the spot"


class Guide:
    """`lens_known` says that a pose's field of view is a fact, and not the usual guess."""

    def __init__(self, image: Image, pose: Pose, lens_known: bool = True) -> None:
        self._first, self._pose, self._lens_known = Features(image), pose, lens_known

    def advise(self, image: Image, pose: Pose, lens_known: bool = True) -> Advice:
        live = Features(image)
        if aligned := align(self._first, live):
            return self._by_picture(aligned, live.size, pose, lens_known and self._lens_known)
        return _by_sensors(pose, self._pose)

    def _by_picture(self, aligned: Alignment, size: Size, pose: Pose, lenses_known: bool) -> Advice:
        rays, lens, first_size = pose.rays(aligned.second_points, size), self._pose, self._first.size
        # With the same lens, a change of scale is a change of distance. Any other lens's angle is too
        # rough to go by: EXIF rounds it, and it outlives a crop.
        ours, theirs = (
            (each.focal_px(of) / of[0], each.focal_px(of) / of[1])
            for each, of in ((pose, size), (lens, first_size))
        )
        same_lens = lenses_known and np.allclose(sorted(ours), sorted(theirs), rtol=SAME_LENS)
        if not same_lens:
            up = UPRIGHT[2] if pose.up is None else pose.up
            lens = fitted_lens(rays, aligned.first_points, first_size, lens, up)
        frame = _frame(pose)
        first_rays = lens.rays(aligned.first_points, first_size)
        offset = as_turn(rays, first_rays)
        # With no relief, a step looks just like a crop off the middle of another lens's photo.
        may_be_crop = not same_lens and aligned.inliers.mean() > MOST_ON_PLANE
        if offset.parallax_deg >= CLOSE_ENOUGH_DEG and not may_be_crop:
            offset = as_step(offset, rays, first_rays, frame[2], same_lens)
        if not _is_borne_out(aligned, offset.live_from_first):
            return _by_sensors(pose, self._pose)

        way = np.zeros(3) if offset.toward is None else _levelled(frame) @ offset.toward
        right, nearer, higher = (int(np.sign(part)) * (abs(part) > LEAST_STEP_SHARE) for part in way.tolist())
        advice = Advice(
            PICTURE,
            *_angles_deg(frame, offset.live_from_first),
            step_right=right,
            step_nearer=nearer,
            step_up=higher,
            parallax_deg=offset.parallax_deg,
            zoom=lens.focal_px(first_size) / first_size[0] / ours[0],
        )
        if offset.parallax_deg >= CLOSE_ENOUGH_DEG:
            return advice if advice.steps else replace(advice, reason=CROPPED if may_be_crop else OTHER_SPOT)
        if advice.turns:
            return advice
        if aligned.spread < LEAST_SPREAD:
            return replace(advice, reason=TOO_LITTLE)
        if aligned.foreground(lens, first_size) < LEAST_FOREGROUND:
            return replace(advice, reason=FAR_ONLY)
        return replace(advice, matched=True)


def _is_borne_out(aligned: Alignment, turn: Array) -> bool:
    """A few keypoints on a row of like windows can fit a wild turn. So they only count for a small one."""
    turn_deg = math.degrees(float(np.linalg.norm(cv2.Rodrigues(turn)[0])))
    return len(aligned.inliers) >= LEAST_TRACKS or turn_deg < MOST_UNTRACKED_DEG


def _by_sensors(live: Pose, first: Pose) -> Advice:
    if live.world_from_camera is None or first.world_from_camera is None:
        return Advice(NOTHING, reason=NO_MATCH)
    now, then = live.world_from_camera, first.world_from_camera
    turn: float | None
    roll: float | None
    if live.has_heading and first.has_heading:
        turn, tilt, roll = _angles_deg(_frame(live), now.T @ then)
    elif _steep(now):
        # Gravity says nothing of a spin about the lens's axis here.
        axis = np.cross(then[2], now[2])
        twist = axis / max(np.linalg.norm(axis), 1e-9) * math.acos(np.clip(then[2] @ now[2], -1, 1))
        (turn, tilt, _), roll = _angles_deg(UPRIGHT, cv2.Rodrigues(twist)[0]), None
    else:
        turn, (_, tilt, roll) = None, _angles_deg(now, now.T @ then)
        roll = None if _steep(then) else roll
    return Advice(SENSORS, turn, tilt, roll, reason=BY_SENSORS)


def _steep(world_from_camera: Array) -> bool:
    return bool(abs(world_from_camera[2, 2]) > math.sin(math.radians(STEEPEST_PITCH_DEG)))


def _frame(pose: Pose) -> Array:
    """The rotation that gives "left" and "up" their meaning: the world's if it can, or else the picture's."""
    known = pose.world_from_camera
    return UPRIGHT if known is None or _steep(known) else known


def _levelled(frame: Array) -> Array:
    """From camera axes to the holder's right, ahead and up."""
    right = np.cross(frame[:, 2], [0, 0, 1])
    right /= np.linalg.norm(right)
    levelled: Array = np.array([right, np.cross([0, 0, 1], right), [0, 0, 1]]) @ frame
    return levelled


def _angles_deg(frame: Array, live_from_first: Array) -> tuple[float, float, float]:
    """The changes of heading, pitch and roll that point the live camera as the first one was."""
    now, then = (
        np.array(Pose(each, has_heading=True).angles_deg()) for each in (frame, frame @ live_from_first)
    )
    tilt, roll, turn = ((then - now + 180) % 360 - 180).tolist()
    return turn, tilt, roll
