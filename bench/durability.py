"""The long form of tests/durability: kills, power cuts and bad disks. Run `python -m bench.durability`."""

import argparse
import logging
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.durability import jobs, kills, mounts, power


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--garbled", type=int, default=3, help="cuts with garbage, at each moment")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # each recovery says so
    ways = [*power.WAYS[:2], *power.WAYS[2:] * options.garbled]
    killed, cut = Counter[str](), Counter[str]()
    with TemporaryDirectory(dir=jobs.scratch_root()) as scratch:
        inputs, disk = jobs.make_inputs(Path(scratch, "inputs")), Path(scratch, "disk")
        for job in jobs.JOBS:
            by_kills = kills.kill(job, inputs, disk, options.kills // len(jobs.JOBS), options.seed)
            by_cuts = power.cut(job, inputs, disk, options.seed, ways)
            print(f"{job:9}{dict(by_kills)}  {dict(by_cuts)}", flush=True)
            killed, cut = killed + by_kills, cut + by_cuts
    print(f"Nothing was lost or doubled: {dict(killed)}  {dict(cut)}")
    print(f"Full, read-only and pulled file systems: {mounts.why_not() or mounts.in_namespace(stride=1)}")


if __name__ == "__main__":
    main()
