"""Heat and a weak supply slow the analysis, which can wait. A photo cannot."""

from drivers.devices import System
from firmware.daemon.faults import Faults

HOT_C, COOLED_C = 75.0, 70.0  # a Pi throttles itself at 80
REST_PER_WORK = 9
LONGEST_REST_S = 60.0


def is_strained(system: System | None, faults: Faults) -> bool:
    if system is None:
        return False
    health, limit_c = system.health(), COOLED_C if "heat" in faults.now() else HOT_C
    causes = {
        "heat": "the board is hot" if (health.temperature_c or 0) >= limit_c else "",
        "supply": "the voltage is low" if health.under_voltage else "",
    }
    for part, cause in causes.items():
        if cause:
            faults.begin(part, f"{cause}, so analysis is slowed. Photos are still taken")
        else:
            faults.end(part)
    return any(causes.values())


def rest_s(worked_s: float) -> float:
    return min(REST_PER_WORK * worked_s, LONGEST_REST_S)
