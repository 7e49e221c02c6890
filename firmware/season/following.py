"""From what is seen in each frame of a fixed camera, oldest first, to its views. docs/methods/shifts.md"""

from itertools import takewhile

import numpy as np

from firmware.season.course import IDENTITY, Aim, Course, Keyframe, Run, Settled, Step, between_px

SAME_PX = 0.5  # lengths are at 640x480
AGREE_PX = 1.0
SMALL_PX = 3.0  # a frame so near its view is no stray, and such a move needs more frames
FRAMES_FOR_MOVE, FRAMES_FOR_SMALL = 3, 5
UNKNOWN_FOR_S = 24 * 3600  # longer than a night
SNOW_PALENESS, SNOW_PALER_BY = 0.6, 0.2
MOST_RUNS = 4
MOST_KEYFRAMES = 10
WEAK_SHARE = 0.2  # of a keyframe's corners
KEYFRAME_GAP = 4  # frames between keyframes, whose photos can never be pruned


def is_whitened(course: Course, paleness: float) -> bool:
    """Whether snow or fog could be why the view is not to be seen."""
    return paleness > min(SNOW_PALENESS, course["paleness"] + SNOW_PALER_BY)


def wait_for_clearing(course: Course) -> None:
    """While the days are white, lamplit nights that match each other prove nothing either."""
    for run in course["runs"]:
        run["bare_since_s"] = None


def advance(course: Course, step: Step) -> int | None:
    """Take in a frame. If it is a stray unless its run is accepted, the start of that run."""
    frame, aim, seen = step["frame"], step["aim"], step["seen"]
    for keyframe in course["keyframes"]:
        if keyframe["frame"] == seen["against"]:
            keyframe["used"] = course["count"]
    if course["last"] is None:
        _begin(course, course["count"], frame, seen["clearness"], seen["paleness"])
        return None
    off_px = between_px(course["views"][-1]["aim"], aim)
    is_due = seen["share"] < WEAK_SHARE and course["count"] >= course["keyframe_at"] + KEYFRAME_GAP
    if off_px < SMALL_PX and is_due and step["has_photo"]:
        _add_keyframe(course, frame, aim, seen["clearness"])
    if off_px < SAME_PX:
        course["last"], course["runs"], course["unseen"] = (frame, aim), [], None
        course["clear"] += 1
        return None

    run = next((each for each in course["runs"] if between_px(each["aims"][-1], aim) < AGREE_PX), None)
    if run is None:
        run = Run(
            start=course["count"],
            start_s=step["time_s"],
            bare_since_s=None,
            frames=[],
            aims=[],
            before=course["last"][0],
            is_drift=off_px < SMALL_PX and between_px(course["last"][1], aim) < AGREE_PX,
            clearness=seen["clearness"],
        )
        best = sorted(course["runs"], key=lambda each: (len(each["frames"]), each["start"]), reverse=True)
        course["runs"] = [*best[: MOST_RUNS - 1], run]
    run["frames"] = [*run["frames"], frame][:FRAMES_FOR_SMALL]
    run["aims"] = [*run["aims"], aim][-FRAMES_FOR_SMALL:]
    if is_whitened(course, seen["paleness"]):
        wait_for_clearing(course)
    elif run["bare_since_s"] is None:
        run["bare_since_s"] = step["time_s"] or 0.0
    if len(run["frames"]) >= (FRAMES_FOR_SMALL if off_px < SMALL_PX else FRAMES_FOR_MOVE):
        _weigh(course, run, step)
    return None if off_px < SMALL_PX else run["start"]


def _weigh(course: Course, run: Run, step: Step) -> None:
    first, aim = run["frames"][0], step["aim"]
    if any(each["aim"]["origin"] == aim["origin"] for each in course["keyframes"]):
        middle = np.median([each["matrix"] for each in run["aims"]], axis=0).tolist()
        _settle(course, run, Aim(origin=aim["origin"], matrix=middle))
        _take_back(course)
    elif course["clear"] < FRAMES_FOR_MOVE and len(course["views"]) == 1:
        # Nothing bore the first frame out: it was taken while the camera was being put up.
        _begin(course, run["start"], first, run["clearness"], step["seen"]["paleness"])
    elif step["has_turned"] is False and _has_lasted(run["start_s"], step):
        # The same view, changed past knowing, as by deep snow.
        _add_keyframe(course, first, aim := course["views"][-1]["aim"], run["clearness"])
    elif step["has_turned"] or (run["bare_since_s"] is not None and _has_lasted(run["bare_since_s"], step)):
        _settle(course, run, aim := Aim(origin=first, matrix=IDENTITY), is_inferred=not step["has_turned"])
        _add_keyframe(course, first, aim, run["clearness"])
    else:
        if _has_lasted(run["start_s"], step):
            course["unseen"] = course["unseen"] or first
        return
    course["last"], course["runs"], course["unseen"] = (step["frame"], aim), [], None
    course["clear"] += FRAMES_FOR_MOVE
    course["accepted"].append(run["start"])
    course["needed"] += run["frames"][: 1 if run["is_drift"] else None]


def _has_lasted(since_s: float | None, step: Step) -> bool:
    return since_s is None or step["time_s"] is None or step["time_s"] - since_s >= UNKNOWN_FOR_S


def _take_back(course: Course) -> None:
    """No camera is turned away and back to the pixel: something stood before it, and it never moved."""
    *earlier, back = course["views"]
    lost = list(takewhile(lambda each: each["aim"]["origin"] != back["aim"]["origin"], reversed(earlier)))
    if not 0 < len(lost) < len(earlier) or not lost[-1]["is_inferred"]:
        return
    if (off_px := between_px(earlier[-len(lost) - 1]["aim"], back["aim"])) < SMALL_PX:
        course["hidden"].append((lost[-1]["start"], back["start"]))
        back["is_drift"], back["before"] = True, lost[-1]["before"]
        course["views"] = earlier[: -len(lost)] + ([back] if off_px >= SAME_PX else [])


def _begin(course: Course, start: int, frame: str, clearness: float, paleness: float) -> None:
    aim, course["paleness"] = Aim(origin=frame, matrix=IDENTITY), paleness
    course["views"] = [
        Settled(start=start, first=frame, aim=aim, before=None, is_drift=False, is_inferred=False)
    ]
    course["keyframes"], course["last"], course["clear"] = [], (frame, aim), 1
    _add_keyframe(course, frame, aim, clearness)


def _settle(course: Course, run: Run, aim: Aim, is_inferred: bool = False) -> None:
    course["views"].append(
        Settled(
            start=run["start"],
            first=run["frames"][0],
            aim=aim,
            before=run["before"],
            is_drift=run["is_drift"],
            is_inferred=is_inferred,
        )
    )


def _add_keyframe(course: Course, frame: str, aim: Aim, clearness: float) -> None:
    keyframes = course["keyframes"]
    if len(keyframes) == MOST_KEYFRAMES:  # the reference stays
        keyframes.remove(min(keyframes[1:], key=lambda each: each["used"]))
    keyframes.append(Keyframe(frame=frame, aim=aim, clearness=clearness, used=course["count"]))
    course["keyframe_at"] = course["count"]
    course["needed"].append(frame)
