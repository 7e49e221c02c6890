"""Where the handheld is, and how its day's round stands."""

from firmware.handheld.ui import Ui
from firmware.places import rounds


def here(ui: Ui) -> tuple[float, float] | None:
    return (fix.latitude, fix.longitude) if (fix := ui.device.fix()) else None


def visited(ui: Ui) -> dict[str, set[str]]:
    site = ui.daemon.settings.site
    zone = rounds.local_zone(site.zone, site.position or here(ui))
    return rounds.visited_today(ui.store.facts, ui.device.moment(), zone)


def stops(ui: Ui) -> list[rounds.Stop]:
    return rounds.stops(ui.store.facts, visited(ui), here(ui))


def still_to_do(ui: Ui) -> str:
    left = sum(not stop.is_done for stop in rounds.stops(ui.store.facts, visited(ui), None))
    return f"{left} still to do" if left else "All done today"


def listed(stop: rounds.Stop) -> str:
    distance = "" if stop.distance_m is None else f", {far(stop.distance_m)}"
    return f"{tick(stop.is_done)} {stop.name}{distance}"


def tick(is_done: bool) -> str:
    return "✓" if is_done else "☐"


def far(distance_m: float) -> str:
    """No finer than a walker needs, since each change costs a refresh."""
    if distance_m < 995:
        return f"{round(distance_m, -1 if distance_m > 100 else 0):.0f} m"
    return f"{distance_m / 1000:.{1 if distance_m < 9950 else 0}f} km"
