"""From what was measured with a photo to its pixels, its pose and its time."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from firmware.frames.north import Bearing
from store.errors import DamageError
from store.formats.photo import Photo, decode
from store.formats.pose import read_pose
from store.records import CALIBRATION, MEND, Attitude, Calibration, Shot
from store.store import Store
from vision.arrays import Array, Image
from vision.geometry import USUAL_HFOV_DEG, Pose, matrix_from_quaternion


def measured_with(photo: Photo, path: Path) -> dict[str, float]:
    """What a user's files say of a photo's pose. A pose file overrules EXIF."""
    return ({"hfov_deg": photo.hfov_deg} if photo.hfov_deg else {}) | read_pose(path)


def pose_from(angles: dict[str, float]) -> Pose:
    if "pitch_deg" in angles and "roll_deg" in angles:
        return Pose.from_angles(**angles)
    return Pose(hfov_deg=angles.get("hfov_deg", USUAL_HFOV_DEG))


def keep_photo(store: Store, photo: Photo, path: Path) -> Shot:
    """Put a user's photo in the store, ready for a fact to name it."""
    return keep(store, photo, shot_of(photo, path))


def keep(store: Store, photo: Photo, shot: Shot) -> Shot:
    """A PNG is stored as a JPEG, and still known by its own digest."""
    stored = store.photos.put(photo.jpeg)
    return shot if stored == photo.digest else shot | {"photo": stored, "original": photo.digest}


def shot_of(photo: Photo, path: Path) -> Shot:
    """What a user's files tell of a photo that is not yet kept."""
    pose = measured_with(photo, path)
    # A file name need not be valid text, and a fact must be.
    shot = Shot(photo=photo.digest, source=path.name.encode(errors="replace").decode())
    if pose:
        shot["pose"] = pose
    if photo.taken:
        shot["taken"] = photo.taken.isoformat()
    if photo.position:
        shot["position"] = list(photo.position)
        if photo.accuracy_m:
            shot["accuracy_m"] = photo.accuracy_m
    if photo.direction:
        shot["bearing"] = photo.direction
    return shot


def measured_bearing(shot: Shot, pose: Pose) -> Bearing | None:
    """From the north that it was measured from. A pose file overrules EXIF."""
    heading_deg = pose.angles_deg()[2] if pose.has_heading else shot.get("pose", {}).get("heading_deg")
    if heading_deg is not None:
        return Bearing(heading_deg % 360, "magnetic")
    told = shot.get("bearing")
    return Bearing(*told) if told else None


def image_of(store: Store, shot: Shot, pixels: int) -> Image:
    return decode(store.photos.get(shot["photo"]), pixels, str(store.photos.path(shot["photo"])))[0]


def pose_of(store: Store, shot: Shot, gyro_only: bool = False) -> Pose:
    if "calibration" not in shot:
        return pose_from(shot.get("pose", {}))
    return pose_under(calibration_of(store, shot), shot.get("attitude"), gyro_only)


def calibration_of(store: Store, shot: Shot) -> Calibration:
    """Of a shot that a device took, mended if the device has been calibrated since."""
    if (fact := store.facts.get(CALIBRATION, shot["calibration"])) is None:
        raise DamageError(f"{store.facts.log.path}: has lost the calibration of photo {shot['photo']}")
    calibration: Calibration = fact.value
    if calibration["camera_from_imu"] is None and (mend := store.facts.get(MEND, fact.key)):
        calibration |= mend.value
    return calibration


def pose_under(calibration: Calibration, attitude: Attitude | None, gyro_only: bool = False) -> Pose:
    if attitude is None or not attitude["settled"] or calibration["camera_from_imu"] is None:
        return Pose(hfov_deg=calibration["hfov_deg"])
    world_from_imu = matrix_from_quaternion(attitude["gyro_only" if gyro_only else "world_from_imu"])
    rotation = world_from_imu @ np.transpose(calibration["camera_from_imu"])
    return Pose(rotation, calibration["hfov_deg"], attitude["has_heading"])


def site_of(position: Sequence[float] | None, pose: Pose) -> Array:
    """Latitude, longitude and heading, each NaN if unknown."""
    return np.array([*(position or (None, None)), pose.angles_deg()[2]], float)


def poses_of(store: Store, shots: Sequence[Shot]) -> Sequence[Pose]:
    """Of one shot, or of a TBL pair."""
    return poses_of_pair(store, *shots) if len(shots) == 2 else [pose_of(store, shots[0])]


def poses_of_pair(store: Store, first: Shot, second: Shot) -> tuple[Pose, Pose]:
    """Poses for TBL. The gyro alone measures the turn between two frames best, compass or not."""
    pose = pose_of(store, first)
    before, after = (pose_of(store, shot, gyro_only=True).world_from_camera for shot in (first, second))
    if _gyro_run(first) is None or _gyro_run(first) != _gyro_run(second):
        return pose, pose_of(store, second)
    if pose.world_from_camera is None or before is None or after is None:
        return pose, pose_of(store, second)
    pose = replace(pose, has_heading=True)
    return pose, replace(pose, world_from_camera=pose.world_from_camera @ before.T @ after)


def _gyro_run(shot: Shot) -> tuple[str, int] | None:
    return (shot["moment"]["boot"], shot["attitude"]["epoch"]) if "attitude" in shot else None
