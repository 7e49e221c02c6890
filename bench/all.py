"""Makes every figure in the docs, by running each benchmark in turn. It takes hours: use a quiet machine.

    python bench/all.py DATA [NAME...]

DATA is the folder of real data. The accuracy and speed tables come from the scorer that ships with it, in
DATA/../bench. With no NAME, those that need root or other tools are named and skipped. Exits 1 if one fails.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).resolve().parents[1]
SCORER = "{data}/../bench/score.py --data {data}"


class Bench(NamedTuple):
    line: str  # a script or -m and a module, then its arguments, run from the project's folder
    needs: str = ""  # beyond the project's own dependencies
    after: str = ""  # the benchmark whose store it reads


BENCHES = {
    "accuracy": Bench(f"{SCORER} scenes untaught places returns fixed dates depth imu walk"),
    "speed": Bench(f"{SCORER} speed", needs="torch and transformers"),
    "active_learning": Bench("bench/active_learning.py {data} --plot docs/images/active-learning.png"),
    "active_learning_5": Bench("bench/active_learning.py {data} --classes 5 --seeds 8"),
    "autumn": Bench("bench/autumn.py"),
    "calibration": Bench("bench/calibration.py 16"),
    "commands": Bench("bench/commands.py {data}"),
    "cores": Bench("bench/cores.py {data}"),
    "damage": Bench("-m bench.damage 150"),
    "dates": Bench("bench/dates.py {data}"),
    "durability": Bench("-m bench.durability"),
    "fuzz": Bench("bench/fuzz.py"),
    "guidance": Bench("bench/guidance.py {data}"),
    "horizon_paper": Bench(
        "bench/horizon_paper.py {data}/scenes --picture docs/images/horizon-confusion.png"
    ),
    "idle_daemon": Bench("bench/idle_daemon.py {data}"),
    "idle_inbox": Bench("bench/idle_inbox.py"),
    "imu_loss": Bench("bench/imu_loss.py"),
    "limits": Bench("bench/limits.py"),
    "long_run": Bench("bench/long_run.py {scratch}/season"),
    "longest_run": Bench("bench/long_run.py {scratch}/longest --frames 100000"),
    "many_lessons": Bench("bench/many_lessons.py {data}"),
    "many_places": Bench("bench/many_places.py {data}"),
    "ordinal_paper": Bench("bench/ordinal_paper.py {data}/places --picture docs/images/ordinal-ranks.png"),
    "place_names": Bench("bench/place_names.py {data}"),
    "screens": Bench("bench/screens.py {data}"),
    "season_results": Bench("bench/season_results.py {scratch}/season", after="long_run"),
    "shifts": Bench("bench/shifts.py {data} --held-out"),
    "against_timm": Bench("bench/against_timm.py", needs="torch and timm"),
    "against_vegindex": Bench("bench/against_vegindex.py peer/bin/python", needs="vegindex in a venv, peer/"),
    "screenshots": Bench("docs/screenshots.py", needs="Chromium"),
    "readers": Bench("bench/system/readers.py mapillary_tools", needs="exiftool, GDAL and mapillary_tools"),
    "real_gpsd": Bench("bench/system/real_gpsd.py", needs="gpsd and gpsfake"),
    "sync_round_trip": Bench("bench/system/sync_round_trip.py", needs="rsync and Syncthing"),
    "installer": Bench("bench/system/installer.sh {scratch}/installer", needs="root and debootstrap"),
    "service": Bench(
        "bench/system/service.sh {scratch}/service", needs="root, debootstrap and systemd-nspawn"
    ),
    "virtual_camera": Bench("bench/system/virtual_camera.sh {scratch}/camera", needs="root and debootstrap"),
    "arm64": Bench("bench/system/arm64.sh {scratch}/arm64", needs="root, debootstrap and qemu-user-static"),
}


def plan(names: list[str]) -> list[str]:
    """What to run, each once and after the one that it reads from."""
    wanted = names or [name for name, bench in BENCHES.items() if not bench.needs]
    return list(dict.fromkeys(step for name in wanted for step in (BENCHES[name].after, name) if step))


def passes(bench: Bench, data: Path, scratch: str) -> bool:
    words = [word.format(data=data, scratch=scratch) for word in bench.line.split()]
    runner = "bash" if words[0].endswith(".sh") else sys.executable
    # Figures are for one thread, and for the `lookback` that is installed beside this Python.
    path = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PATH": path}
    return subprocess.run([runner, *words], cwd=PROJECT, env=environment, check=False).returncode == 0


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("names", nargs="*", default=[], metavar="NAME", help=", ".join(BENCHES))
    options = parser.parse_args(arguments)
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    if unknown := [name for name in options.names if name not in BENCHES]:
        parser.error(f"no benchmark is called {', '.join(unknown)}; --help lists them")

    names, failed = plan(options.names), []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            print(f"\n== {name}", flush=True)
            if not passes(BENCHES[name], options.data.resolve(), scratch):
                failed.append(name)
    if not options.names:
        for name, bench in BENCHES.items():
            if name not in names:
                print(f"Skipped {name}, which needs {bench.needs}. Name it to run it.")
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:])
