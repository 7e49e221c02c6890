"""A recording as a rig and a schedule for the daemon."""

from collections.abc import Iterator
from pathlib import Path

from drivers.clock import SteppedClock
from drivers.devices import Floats, Rig
from drivers.replay import ReplayedCamera, ReplayedImu
from firmware.feedback import Feedback
from store.formats.imu import read_imu
from store.formats.photo import read_jpeg
from store.formats.recording import Recording


def replay(recording: Recording, feedback: Feedback) -> tuple[Rig, Iterator[float]]:
    first_s = recording.frames[0][0] if recording.frames else 0.0
    clock = SteppedClock(
        recording.start.timestamp(),
        f"recording {recording.start.isoformat()}",
        first_s,
        recording.start_trusted,
    )
    camera = ReplayedCamera(lambda file: read_jpeg(recording.path_of(file)))
    imu = ReplayedImu(_samples(recording.imu, feedback), clock) if recording.imu else None

    def schedule() -> Iterator[float]:
        for t_s, file in feedback.progress(recording.frames, "Replaying"):
            camera.cue(t_s, file, recording.positions.get(file))
            yield t_s

    return Rig(clock, camera, imu, recording.hfov_deg, recording.camera_from_imu), schedule()


def _samples(path: Path, feedback: Feedback) -> Iterator[Floats]:
    with feedback.one_file():
        yield from read_imu(path, feedback.fail, feedback.warn)
