"""An aligned time-lapse of a view or of a fixed camera, as an MP4 file."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import av
from av.video.reformatter import Colorspace
from PIL import Image, ImageDraw

from firmware.analysis.engine import Engine
from firmware.drawing.lettering import font
from firmware.frames.comparing import compared_visits
from firmware.frames.selecting import Frames
from firmware.frames.stills import Still, on_the_clock, still_of_station, still_of_visit
from firmware.frames.timekeeping import Times
from firmware.places.visiting import find_view, views_of
from firmware.season.shifts import track
from store.disk import replacing
from store.errors import BadFileError, LookbackError
from store.records import Station, station_key
from vision.geometry import Size

LONGEST_PX = 1280
USUAL_S, LEAST_FPS, MOST_FPS = 20, 1, 30
MARK = "A Lookback time-lapse"
# With no look ahead, the encoder holds few pictures.
ENCODING = {"preset": "veryfast", "crf": "22", "x264-params": "rc-lookahead=0:threads=1"}
BT709 = 1  # players guess the colours of a file that does not say


def of_station(frames: Frames, station: Station) -> list[Still | str]:
    """A still for each of its frames, or why there is none."""
    found, key = track(frames.analyst, station["name"]), station_key(station["name"])
    own = (frame for frame in frames if station_key(frame.shot.get("station", "")) == key)
    scene = found.main_scene(frames.fact_ids)
    return [still_of_station(frame, station, found, scene) for frame in own]


def of_view(frames: Frames, place: str, view: str | None) -> list[Still | str]:
    """As `of_station`, with the view's first photo. `frames` are those at the place (an id)."""
    store, views = frames.store, views_of(frames.store, place)
    if view is None and len(views) != 1:
        raise LookbackError(f"choose a view of this place with --view. It has: {', '.join(views) or 'none'}")
    first = find_view(store, place, view or next(iter(views)))[0].value
    found = next((each for each in compared_visits(frames) if each.view == first["name"]), None)
    visits, shot = found.visits if found else [], first["shots"][0]
    stills, (time, is_doubtful) = list(map(still_of_visit, visits)), Times(store.facts).of(shot, {})
    if frames.selection.has_time(time) and all(each.frame.shot["photo"] != shot["photo"] for each in visits):
        start = Still(shot["photo"], None if is_doubtful else on_the_clock(time))
        earlier = (
            row + 1
            for row, each in enumerate(stills)
            if isinstance(each, Still) and each.time and start.time and each.time < start.time
        )
        stills.insert(max(earlier, default=0), start)
    return stills


def reasons(found: Iterable[Still | str]) -> str:
    counts = Counter(each for each in found if isinstance(each, str))
    return ", ".join(f"{count} {why}" for why, count in counts.most_common())


def check_path(path: Path) -> None:
    if path.suffix.lower() != ".mp4":
        raise BadFileError(path, "a time-lapse's name must end in .mp4")
    if path.exists() and not _is_ours(path):
        raise BadFileError(
            path, "is already there and is not a time-lapse, so it is kept; choose another name"
        )


def _is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file, av.open(file, "r", format="mp4") as video:
            return video.metadata.get("comment") == MARK
    except av.FFmpegError:
        return False


def write(engine: Engine, stills: Sequence[Still], path: Path, fps: int | None) -> int:
    """One picture is in memory at a time. Returns how many were written."""
    store, feedback, written = engine.store, engine.feedback, 0
    fps = fps or min(max(round(len(stills) / USUAL_S), LEAST_FPS), MOST_FPS)
    size: Size | None = None
    with replacing(path) as file, av.open(file, "w", format="mp4") as video:
        video.metadata["comment"] = MARK
        stream = video.add_stream("libx264", fps, options=ENCODING)
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.pix_fmt, codec.colorspace = "yuv420p", BT709
        for still in feedback.progress(stills, "Filming"):
            with feedback.one_file():
                if size is None:
                    codec.width, codec.height = size = still.size(store, LONGEST_PX)
                picture = av.VideoFrame.from_image(_dated(Image.fromarray(still.laid(store, size)), still))
                video.mux(stream.encode(picture.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709)))
                written += 1
        if not written:
            raise LookbackError(f"{path}: not written, as none of its photos can be read")
        video.mux(stream.encode())
    return written


def _dated(picture: Image.Image, still: Still) -> Image.Image:
    if still.time:
        letter_px = max(12, picture.width // 40)
        ImageDraw.Draw(picture).text(
            (letter_px, picture.height - letter_px),
            still.time.date().isoformat(),
            "white",
            font(letter_px, bold=True),
            anchor="ls",
            stroke_width=2,
            stroke_fill="black",
        )
    return picture
