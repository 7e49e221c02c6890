"""This machine's Chromium, kept off the network. LOOKBACK_CHROMIUM names one that is not on PATH."""

import os
import shutil
from contextlib import contextmanager

NAMES = ["chromium", "chromium-browser", "google-chrome"]
MISSING = "there is no Chromium: install it, or set LOOKBACK_CHROMIUM to its path"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def find():
    return os.environ.get("LOOKBACK_CHROMIUM") or next(filter(None, map(shutil.which, NAMES)), None)


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # the sandbox refuses root
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=find(), args=FLAGS, chromium_sandbox=not is_root
        ) as browser,
    ):
        yield browser
