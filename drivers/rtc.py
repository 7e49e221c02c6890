"""Whether a real-time clock has kept the time, from what the kernel says of it."""

from pathlib import Path

RTC = "sys/class/rtc/rtc0"
EARLIEST_S = 1_735_689_600  # 2025; a chip that lost its power starts at 1970 or 2000
AGREEMENT_S = 5.0  # it counts whole seconds, and the two crystals drift apart over days
LEAST_BATTERY_UV = 2_000_000


def text_in(path: Path) -> str:
    """Empty where the file is absent or its device does not answer."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def number_in(path: Path) -> int | None:
    try:
        return int(text_in(path))
    except ValueError:
        return None


def vouches(root: Path, utc_s: float) -> bool:
    """True if an RTC with a battery reads this time now."""
    # Only a Pi 5's own RTC reports its battery. Other chips with none start again, or fail the read.
    battery = root / RTC / "battery_voltage"
    if battery.exists() and (number_in(battery) or 0) < LEAST_BATTERY_UV:
        return False
    rtc_s = number_in(root / RTC / "since_epoch")
    return rtc_s is not None and rtc_s >= EARLIEST_S and abs(rtc_s - utc_s) <= AGREEMENT_S
