"""From what is seen in each frame of a fixed camera, oldest first, to its views. docs/methods/shifts.md"""

from itertools import takewhile

import numpy as np

from firmware.season.course import (
    IDENTITY,
    Aim,
    Course,
    Keyframe,
    Run,
    Seen,
    Settled,
    Step,
    between_px,
    seconds_between,
)

# Lengths are at 640x480. A frame so near its view is in it, by tracked corners and by registration alone:
SAME_PX, ROUGH_PX = 0.5, 6.0
AGREE_PX, AGREE_SHARE = 1.0, 1 / 3  # frames agree within this, or this share of their move
SMALL_PX = 3.0  # such a move needs more frames
FRAMES_FOR_MOVE, FRAMES_FOR_SMALL = 3, 5
DAY_S = 24 * 3600  # longer than a night
SNOW_PALENESS, SNOW_PALER_BY = 0.6, 0.2
MAX_RUNS = 4
MAX_KEYFRAMES = 10
SURE_STRENGTH = 20.0
WEAK_SHARE, WEAK_STRENGTH = 0.2, 40.0  # a frame so unlike its keyframe becomes one
KEYFRAME_GAP, KEYFRAME_GAP_S = 4, 3 * DAY_S  # either will do. Their photos can never be pruned


def is_whitened(course: Course, paleness: float) -> bool:
    """Whether snow or fog could be why the view is not to be seen."""
    return paleness > min(SNOW_PALENESS, course["paleness"] + SNOW_PALER_BY)


def is_sure(seen: Seen) -> bool:
    """Whether this frame alone can be believed on where it looks."""
    return "share" in seen or seen["strength"] >= SURE_STRENGTH


def is_weakly_registered(seen: Seen) -> bool:
    return 0 < seen.get("strength", 0) < SURE_STRENGTH


def wait_for_clearing(course: Course) -> None:
    """While the days are white, lamplit nights that match each other prove nothing either."""
    for run in course["runs"]:
        run["bare_since_s"] = None


def advance(course: Course, step: Step, has_moved: bool) -> None:
    """Take in a frame. `has_moved` is a person's word that the view moved here."""
    aim, seen = step["aim"], step["seen"]
    for keyframe in course["keyframes"]:
        if keyframe["frame"] == seen["against"]:
            keyframe["used"] = course["count"]
    if course["last"] is None:
        _begin(course, _new_run(course, step, step, 0.0), step)
        return
    view, last, is_tracked = course["views"][-1]["aim"], course["last"], "share" in seen
    off_px = between_px(view, aim)
    if has_moved:
        _settle(course, _new_run(course, last, step, off_px), step, aim)
        return
    if aim["origin"] == view["origin"]:
        course["runs"] = [each for each in course["runs"] if each["aims"][0]["origin"] == view["origin"]]
        course["last"], course["unseen"], course["clear"] = step, None, course["clear"] + 1
        # A weak registration may be far out, and a keyframe would hand that on.
        if not (is_weakly_registered(seen) and off_px >= ROUGH_PX) and _is_keyframe_due(course, step):
            known = view if is_weakly_registered(seen) else aim
            _add_keyframe(course, step["frame"], known, seen["clearness"], step["time_s"])
    if off_px < (SAME_PX if is_tracked else ROUGH_PX):
        course["runs"] = []
        return

    within_px = max(AGREE_PX if is_tracked else SMALL_PX, AGREE_SHARE * min(off_px, 10 * SMALL_PX))
    run = next((each for each in course["runs"] if between_px(each["aims"][-1], aim) < within_px), None)
    if run is None:
        run = _new_run(course, last, step, off_px)
        best = sorted(course["runs"], key=lambda each: (len(each["frames"]), each["start"]), reverse=True)
        course["runs"] = [*best[: MAX_RUNS - 1], run]
    else:
        run["frames"] = [*run["frames"], step["frame"]][:FRAMES_FOR_SMALL]
        run["aims"] = [*run["aims"], aim][-FRAMES_FOR_SMALL:]
    if is_whitened(course, seen["paleness"]):
        wait_for_clearing(course)
    elif run["bare_since_s"] is None:
        run["bare_since_s"] = step["time_s"] or 0.0
    # With a photo a fortnight, the camera may move again before a third.
    is_lasting = ROUGH_PX <= off_px < np.inf and seconds_between(run["start_s"], step["time_s"]) >= 2 * DAY_S
    needed = 2 if is_lasting and is_sure(seen) else FRAMES_FOR_SMALL if off_px < SMALL_PX else FRAMES_FOR_MOVE
    if len(run["frames"]) >= needed:
        _weigh(course, run, step, last)


def _new_run(course: Course, last: Step, step: Step, off_px: float) -> Run:
    step_px = between_px(last["aim"], step["aim"])  # a large one, back to near the view, ends a jolt
    return Run(
        start=course["count"],
        start_s=step["time_s"],
        bare_since_s=None,
        frames=[step["frame"]],
        aims=[step["aim"]],
        before=last["frame"],
        is_drift=0 < off_px < SMALL_PX and not AGREE_PX <= step_px < ROUGH_PX,
        clearness=step["seen"]["clearness"],
    )


def _weigh(course: Course, run: Run, step: Step, last: Step) -> None:
    origin = step["aim"]["origin"]
    aim = Aim(origin=origin, matrix=np.median([each["matrix"] for each in run["aims"]], axis=0).tolist())
    if any(each["aim"]["origin"] == origin for each in course["keyframes"]):
        _settle(course, run, step, aim)
        _take_back(course)
    elif course["clear"] < FRAMES_FOR_MOVE and len(course["views"]) == 1:
        # Nothing bore the first frame out: it was taken while the camera was being put up.
        _begin(course, run, step)
    elif step["has_turned"]:
        _settle(course, run, step, aim)
    elif (lasted_s := seconds_between(run["start_s"], step["time_s"])) >= DAY_S:
        if run["bare_since_s"] is None:  # white may be deep snow, so it must outlast the scene before it
            is_proved = lasted_s >= seconds_between(course["scene_since_s"], last["time_s"])
        else:
            is_proved = seconds_between(run["bare_since_s"], step["time_s"]) >= DAY_S
        if is_proved:
            _settle(course, run, step, aim, is_inferred=True)
        else:
            course["unseen"] = course["unseen"] or run["frames"][0]


def _take_back(course: Course) -> None:
    """No camera is turned away and back to the pixel: something stood before it, and it never moved."""
    *earlier, back = course["views"]
    lost = list(takewhile(lambda each: each["aim"]["origin"] != back["aim"]["origin"], reversed(earlier)))
    if not 0 < len(lost) < len(earlier) or not lost[-1]["is_inferred"]:
        return
    if (off_px := between_px(earlier[-len(lost) - 1]["aim"], back["aim"])) < ROUGH_PX:
        back["is_drift"], back["before"] = True, lost[-1]["before"]
        course["views"] = earlier[: -len(lost)] + ([back] if off_px >= SAME_PX else [])


def _begin(course: Course, run: Run, step: Step) -> None:
    course["views"], course["keyframes"], course["clear"] = [], [], 0
    _settle(course, run, step, run["aims"][0])
    course["views"][0]["before"] = None


def _settle(course: Course, run: Run, step: Step, aim: Aim, is_inferred: bool = False) -> None:
    origin = aim["origin"]
    if all(each["aim"]["origin"] != origin for each in course["keyframes"]):
        _add_keyframe(course, origin, Aim(origin=origin, matrix=IDENTITY), run["clearness"], run["start_s"])
        course["scene_since_s"], course["paleness"] = run["start_s"], step["seen"]["paleness"]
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
    course["last"], course["runs"], course["unseen"] = step, [], None
    course["clear"] += len(run["frames"])
    course["needed"] += run["frames"][: 1 if run["is_drift"] else None]


def _is_keyframe_due(course: Course, step: Step) -> bool:
    seen, (count, time_s) = step["seen"], course["keyframe_at"]
    is_weak = seen["share"] < WEAK_SHARE if "share" in seen else seen["strength"] < WEAK_STRENGTH
    is_time = course["count"] >= count + KEYFRAME_GAP
    return (
        is_weak
        and step["has_photo"]
        and (is_time or seconds_between(time_s, step["time_s"]) >= KEYFRAME_GAP_S)
    )


def _add_keyframe(course: Course, frame: str, aim: Aim, clearness: float, time_s: float | None) -> None:
    keyframes = course["keyframes"]
    if len(keyframes) == MAX_KEYFRAMES:  # the reference stays
        keyframes.remove(min(keyframes[1:], key=lambda each: each["used"]))
    keyframes.append(Keyframe(frame=frame, aim=aim, clearness=clearness, used=course["count"]))
    course["keyframe_at"] = course["count"], time_s
    course["needed"].append(frame)
