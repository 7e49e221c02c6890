"""Advice for each live frame, against one first photo."""

import math
from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np

from vision.arrays import Array, Image
from vision.flow import moved
from vision.geometry import Pose
from vision.guidance.advice import NOTHING, PICTURE, SENSORS, Advice
from vision.guidance.offset import CLOSE_ENOUGH_DEG, as_step, as_turn, fitted_lens
from vision.network import Network
from vision.registration import Photo, Registration, register

STEEPEST_PITCH_DEG = 65.0  # nearer the vertical, heading and roll blur into one
LEAST_STEP_SHARE = 0.45  # of the step's length, for one of its three parts to be worth saying
LEAST_SPREAD = 0.3  # less could be one sign or hut that also stands elsewhere
LEAST_FOREGROUND = 0.3  # far things line up from anywhere, so only near ones prove the spot
MOST_ON_PLANE = 0.95
MIN_POINTS = 12
UNTRACKED_SLACK = 2.0  # blocks seem to slide so many times more than corners do
SAME_LENS = 0.005
MAX_STEP_ZOOM = 1.3
UPRIGHT = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, 1.0], [0.0, -1.0, 0.0]])  # level, and facing north

NO_MATCH = "the picture does not match; look around"
BY_SENSORS = "by sensors only; the picture does not match"
OTHER_SPOT = "not the same spot; try a step to one side"
CROPPED = "the spot is unsure; the first photo is cropped, or the view is flat"
TOO_LITTLE = "too little of the view is the same to be sure"
FAR_ONLY = "only far things match; check the spot"


class Guide:
    """`lens_known` says that a pose's field of view is a fact, and not the usual guess."""

    def __init__(
        self, network: Callable[[], Network], image: Image, pose: Pose, lens_known: bool = True
    ) -> None:
        self._network, self._pose, self._lens_known = network, pose, lens_known
        self._first = Photo(image, network, pose)

    def advise(self, image: Image, pose: Pose, lens_known: bool = True) -> Advice:
        live = Photo(image, self._network, pose)
        if found := register(self._first, live):
            return self._by_picture(found, live, pose, lens_known and self._lens_known)
        return self.by_sensors(pose)

    def by_sensors(self, pose: Pose) -> Advice:
        return _by_sensors(pose, self._pose)

    def _by_picture(self, found: Registration, live: Photo, pose: Pose, lenses_known: bool) -> Advice:
        size, lens, first_size = live.size, self._pose, self._first.size
        starts, ends, sought = found.matches
        if is_rough := len(starts) < MIN_POINTS:  # the view matches as a whole, but no part of it alone
            starts, ends = sought, moved(found.second_from_first, sought)
        first_points, rays = starts * first_size, pose.rays(ends * size, size)
        # With the same lens, a change of scale is a change of distance. Any other lens's angle is too
        # rough to go by: EXIF rounds it, and it outlives a crop.
        ours, theirs = (
            (each.focal_px(of) / of[0], each.focal_px(of) / of[1])
            for each, of in ((pose, size), (lens, first_size))
        )
        same_lens = lenses_known and np.allclose(sorted(ours), sorted(theirs), rtol=SAME_LENS)
        slack = 1.0 if found.is_tracked else UNTRACKED_SLACK
        if not same_lens:
            up = UPRIGHT[2] if pose.up is None else pose.up
            fitted = fitted_lens(rays, first_points, first_size, lens, up)
            zoom = fitted.focal_px(first_size) / lens.focal_px(first_size)
            # Two photos of one shape that no lens lays on each other are likelier a step apart.
            same_lens = (
                not found.is_tracked
                and np.allclose(ours, theirs, rtol=SAME_LENS)
                and 1 / MAX_STEP_ZOOM < zoom < MAX_STEP_ZOOM
                and as_turn(rays, fitted.rays(first_points, first_size)).parallax_deg
                >= slack * CLOSE_ENOUGH_DEG
            )
            lens = lens if same_lens else fitted
        frame = _frame(pose)
        first_rays = lens.rays(first_points, first_size)
        offset = as_turn(rays, first_rays)
        # Under parallax the centre has no one place in the first photo, so the shift is the turn's.
        axis = offset.live_from_first[2]
        x, y = (axis[:2] / axis[2] * lens.focal_px(first_size) / first_size).tolist()
        # With no relief, a step looks just like a crop off the middle of another lens's photo.
        may_be_crop = not same_lens and not is_rough and found.inliers.mean() > MOST_ON_PLANE
        has_parallax = offset.parallax_deg >= slack * CLOSE_ENOUGH_DEG
        if has_parallax and not may_be_crop and not is_rough:
            offset = as_step(offset, rays, first_rays, frame[2], same_lens, slack)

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
            shift=(x, y),
        )
        if is_rough:
            return replace(advice, reason=TOO_LITTLE)
        if has_parallax:
            return advice if advice.steps else replace(advice, reason=CROPPED if may_be_crop else OTHER_SPOT)
        if advice.turns:
            return advice
        if found.spread < LEAST_SPREAD:
            return replace(advice, reason=TOO_LITTLE)
        if found.foreground(lens, first_size) < LEAST_FOREGROUND:
            return replace(advice, reason=FAR_ONLY)
        return replace(advice, matched=True)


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
