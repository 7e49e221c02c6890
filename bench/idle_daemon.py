"""What the daemon costs while it waits, and the memory of daemon, camera buffers and one command together.

The real drivers run on fakes, whose own work is counted too.

    python bench/idle_daemon.py DATA
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from harness import COMMAND, lookback

SETTLING_S, IDLE_S = 25, 20
BUFFERS_MB = 34  # the HQ camera's, which are the largest
ZERO_2_W_MB = 416


def main(data: Path, scratch: Path) -> None:
    store, settings = scratch / "store", scratch / "settings.toml"
    lookback(store, "import", data / "scenes/teach-8", data / "walk/known", data / "street")
    settings.write_text("[capture]\nmode = 'handheld'\n")
    words = [COMMAND, "--store", store, "--settings", settings, "--board", "fake", "run"]
    with psutil.Popen(words, stdout=subprocess.DEVNULL) as daemon:
        try:
            time.sleep(SETTLING_S)
            before_s = sum(daemon.cpu_times()[:2])
            time.sleep(IDLE_S)
            print(f"Idle: {100 * (sum(daemon.cpu_times()[:2]) - before_s) / IDLE_S:.1f}% of a core")
            daemon_mb = daemon.memory_info().rss / 2**20
            command_mb = lookback(store, "import", data / "scenes/teach-dabs").peak_mb
        finally:
            daemon.terminate()
    total_mb = daemon_mb + BUFFERS_MB + command_mb
    parts = f"Daemon {daemon_mb:.0f} + buffers {BUFFERS_MB} + import {command_mb:.0f}"
    print(f"{parts} = {total_mb:.0f} MB of {ZERO_2_W_MB}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
