"""`NAME.pose.json`: how the photo beside it was taken."""

from pathlib import Path

from store.errors import BadFileError
from store.formats.files import find_file, number, read_fields

POSE_ENDING = ".pose.json"
RANGES_DEG = {
    "pitch_deg": (-90, 90),
    "roll_deg": (-360, 360),
    "hfov_deg": (2, 179),  # a smaller number is most likely in radians
    "heading_deg": (-360, 360),
}


def read_pose(photo_path: Path) -> dict[str, float]:
    """The values that the photo's pose file gives, or {} if it has none. Pitch and roll come together."""
    path = find_file(photo_path.parent, photo_path.stem + POSE_ENDING)
    if path is None:
        return {}
    fields = read_fields(path)
    pose = {
        key: number(path, key, fields[key], *limits) for key, limits in RANGES_DEG.items() if key in fields
    }
    for key in RANGES_DEG:
        if key not in pose and (bare := key.removesuffix("_deg")) in fields:
            raise BadFileError(path, f"has {bare} with no unit; give it in degrees as {key}")
    if not pose:
        raise BadFileError(path, f"has none of {', '.join(RANGES_DEG)}")
    if ("pitch_deg" in pose) != ("roll_deg" in pose):
        raise BadFileError(path, "needs both pitch_deg and roll_deg, or neither")
    return pose
