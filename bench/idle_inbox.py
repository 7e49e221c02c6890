"""What an inbox of 10,000 known photos costs the daemon: idle, at a restart, and for one more file.

The real drivers run on fakes, whose own work is counted too.

    python bench/idle_inbox.py
"""

import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from harness import COMMAND
from PIL import Image

from firmware.inbox.watching import RESCAN_S

FILES, SETTLING_S = 10_000, 5


def photo(path: Path, number: int) -> None:
    Image.new("RGB", (32, 24)).save(path, comment=str(number))


def wait_for(outbox: Path, files: int) -> None:
    status, give_up_s = outbox / "status.json", time.monotonic() + 1800
    while not status.exists() or json.loads(status.read_text())["files_taken"] < files:
        if time.monotonic() > give_up_s:
            raise SystemExit(f"{files} files were never taken")
        time.sleep(0.05)


def cpu_s(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


@contextmanager
def running(scratch: Path) -> Iterator[psutil.Process]:
    settings = scratch / "settings.toml"
    settings.write_text("[capture]\nmode = 'handheld'\n")
    words = [COMMAND, "--store", scratch / "store", "--settings", settings, "--board", "fake", "run"]
    with psutil.Popen([*words, "--inbox", scratch / "inbox"], stdout=subprocess.DEVNULL) as daemon:
        try:
            yield daemon
        finally:
            daemon.terminate()


def main(scratch: Path) -> None:
    inbox, outbox = scratch / "inbox", scratch / "outbox"
    inbox.mkdir()
    for number in range(FILES):
        photo(inbox / f"{number}.jpg", number)
    with running(scratch) as daemon:
        wait_for(outbox, FILES)
        print(f"First start, until all are taken: {cpu_s(daemon):.1f} s of CPU", flush=True)
    (outbox / "status.json").unlink()
    with running(scratch) as daemon:
        wait_for(outbox, FILES)
        print(f"Restart, until all are known: {cpu_s(daemon):.1f} s of CPU", flush=True)
        photo(inbox / "new.jpg", FILES)
        start_s = time.monotonic()
        wait_for(outbox, FILES + 1)
        print(f"One more photo has its receipt after {time.monotonic() - start_s:.1f} s", flush=True)
        time.sleep(SETTLING_S)
        before_s = cpu_s(daemon)
        time.sleep(RESCAN_S)  # so that one rescan is counted
        print(f"Idle: {100 * (cpu_s(daemon) - before_s) / RESCAN_S:.2f}% of a core (target: under 2%)")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
