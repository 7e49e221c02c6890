"""SIGKILL at random moments. Children are forked from a parent that is warm and has no store open."""

import os
import random
import signal
import time
import traceback
from collections import Counter

from tests.durability import jobs


def _child(job, inputs, disk, after_s):
    """Returns the ids that were reported, whether the kill came before the end, and the time taken."""
    jobs.prepare(job, inputs, disk)
    reading, writing = os.pipe()
    if not (pid := os.fork()):
        try:
            with jobs.reporting(lambda ids: os.write(writing, " ".join(["", *ids]).encode())):
                os.write(writing, b" ")
                jobs.run(job, inputs, disk)
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        pipe.read(1)
        start_s = time.monotonic()
        if after_s is not None:
            time.sleep(after_s)
            os.kill(pid, signal.SIGKILL)
        reported = pipe.read().decode().split()
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert code in (0, -signal.SIGKILL), f"{job} failed by itself"
    return reported, code != 0, time.monotonic() - start_s


def kill(job, inputs, disk, times, seed):
    """Counts "kills" that landed, "facts" reported before them, and kills "midway" through the facts."""
    jobs.prepare(job, inputs, disk)
    jobs.run(job, inputs, disk)
    whole, rng, counts = jobs.outcome(disk), random.Random(seed), Counter()
    every, _, takes_s = _child(job, inputs, disk, None)
    while counts["kills"] < times:
        reported, killed, took_s = _child(job, inputs, disk, rng.uniform(0, takes_s))
        jobs.verify(job, inputs, disk, reported, whole, finished=not killed)
        if killed:
            counts.update(kills=1, facts=len(reported), midway=int(0 < len(reported) < len(every)))
        takes_s = takes_s * 1.02 if killed else took_s  # follows the machine's load
    return counts
