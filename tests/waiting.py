"""Waiting for another thread or process. The bound only turns a hang into a failure."""

import time

LONGEST_S = 90


def until(condition, told=lambda: "it never came"):
    deadline = time.monotonic() + LONGEST_S
    while not (found := condition()):
        assert time.monotonic() < deadline, told()
        time.sleep(0.01)
    return found
