"""`phenocam dates`, on summary files as the network writes them and as spreadsheets save them."""

import csv
from datetime import date, timedelta

import numpy as np
import pytest

from store.formats.phenocam.series import read_summary
from store.formats.table import Skipped

DAYS = [date(2025, 1, 2) + timedelta(day) for day in range(0, 365, 3)]
# From 0.33 to 0.43 between 10 April and 20 May, and back between 17 September and 27 October
GCC = np.interp([day.timetuple().tm_yday for day in DAYS], [100, 140, 260, 300], [0.33, 0.43, 0.43, 0.33])


def summary(line="{day},{day:%Y},{day:%j},0.35,{gcc:.5f},NA"):
    rows = (line.format(day=day, gcc=gcc) for day, gcc in zip(DAYS, GCC, strict=True))
    return "\n".join(["#", "# Site: oak", "#", "date,year,doy,gcc_mean,gcc_90,outlierflag_gcc_90", *rows, ""])


def test_it_dates_a_file_and_makes_no_store(lookback, tmp_path):
    (path := tmp_path / "oak_3day.csv").write_text(summary())
    rise, fall = csv.DictReader(lookback("phenocam", "dates", path).stdout.splitlines())
    assert (rise["direction"], fall["direction"]) == ("rising", "falling")
    for row, true_days in ((rise, ["04-14", "04-20", "04-30"]), (fall, ["10-23", "10-17", "10-07"])):
        for percent, true in zip((10, 25, 50), true_days, strict=True):
            day, true = row[f"transition_{percent}"], f"2025-{true}"
            assert abs(date.fromisoformat(day) - date.fromisoformat(true)).days <= 1
            assert row[f"transition_{percent}_lower_ci"] <= true <= row[f"transition_{percent}_upper_ci"]
    flat = list(csv.DictReader(lookback("phenocam", "dates", path, "--gcc", "mean").stdout.splitlines()))
    assert [(row["transition_50"], "noise" in row["not_known"]) for row in flat] == [("", True)] * 2
    assert not lookback.store.exists()


@pytest.mark.parametrize(
    "text",
    [
        summary("{day.month}/{day.day}/{day:%y},{day:%Y},{day:%j},,{gcc:.5f},"),
        summary("{day:%Y/%m/%d} 00:00,,,,{gcc:.5f},0"),
        "\ufeff" + summary().replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        summary() + "2026-02-01,2026,32,NA,NA,NA\n2026-02-04,2026,35,0.2,0.2,1\n",
    ],
    ids=["month first", "with a time", "semicolons", "missing and outlier"],
)
def test_a_summary_however_it_is_saved(tmp_path, text):
    (path := tmp_path / "a.csv").write_bytes(text.encode())
    faults = []
    assert read_summary(path, "gcc_90", Skipped(path, faults.append)) == pytest.approx(
        dict(zip(DAYS, GCC, strict=True)), abs=1e-5
    )
    assert not faults


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("date,gcc\n2025-01-01,0.3\n", "has no column gcc_90"),
        ("date,gcc_90\n2025-01-01,NA\n", "has no row with a value"),
        ("date,gcc_90\n1/6/2025,0.3\n", "line 2 is left out: the date must be as 2026-05-31"),
        ("date,gcc_90\n2025-01-01,35\n", "from 0 to 1, not '35'"),
        ("date,gcc_90\n2025-01-01,0.3\n2025-01-01,0.4\n", "line 3 gives 2025-01-01 a second value"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(lookback, tmp_path, text, cause):
    (path := tmp_path / "bad.csv").write_text(text)
    told = lookback("phenocam", "dates", path, exits=1).stderr
    assert "bad.csv" in told and cause in told
