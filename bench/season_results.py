"""Export and report of a quarter of a season, and of all of it: time and memory.

python bench/season_results.py STORE    # from bench/long_run.py
"""

import sys
import tempfile
from pathlib import Path

from harness import lookback

with tempfile.TemporaryDirectory() as scratch:
    store, out = Path(sys.argv[1]), Path(scratch)
    jobs = {
        "first export, which follows the view and measures greenness": ["export", out / "first"],
        "export of a quarter": ["export", out / "quarter", "--until", "2026-09-25"],
        "export": ["export", out / "all"],
        "export again, into the same folder": ["export", out / "all"],
        "report of a quarter": ["report", out / "quarter.html", "--until", "2026-09-25"],
        "report": ["report", out / "all.html"],
    }
    for job, words in jobs.items():
        cost = lookback(store, *words)
        print(f"{job}: {cost.cpu_s:.1f} s of CPU, {cost.peak_mb:.0f} MB", flush=True)
    print(f"the page: {(out / 'all.html').stat().st_size / 1e6:.1f} MB")
