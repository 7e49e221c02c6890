"""How many of a fixed camera's frames stay out of its greenness, and why."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from store.names import counted

# Of a whole frame, beside its flags
NO_TIME = "no time"
DOUBTFUL_TIME = "doubtful time"
LOW_SUN = "low sun"
AUTO_BALANCE = "automatic white balance"
UNREADABLE = "unreadable"
# Of one region
NO_MASK_IN_SCENE = "no mask in this scene"
NO_MASK_THEN = "no mask for this date"
OUT_OF_PICTURE = "region out of the picture"
BAD_EXPOSURE = "region too dark or bright"
NO_COLOUR = "no colour"
PRUNED_UNMEASURED = "pruned before it was measured"


class LeftOut:
    def __init__(self) -> None:
        self.frames = self._left_out = 0
        self._reasons = Counter[str]()
        self._by_region: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, reasons: Sequence[str], by_region: Mapping[str, str] | None = None) -> None:
        """Takes every frame. A region's own reason counts only if the frame as a whole has none."""
        self.frames += 1
        self._left_out += bool(reasons)
        self._reasons.update(reasons)
        for name, reason in by_region.items() if by_region and not reasons else ():
            self._by_region[name][reason] += 1

    def of(self, region_name: str) -> dict[str, int]:
        return dict((self._reasons + self._by_region.get(region_name, Counter())).most_common())

    def sentences(self) -> Iterator[str]:
        if self._left_out:
            several = " Some have several reasons." if self._reasons.total() > self._left_out else ""
            frames = f"{self._left_out} of {counted(self.frames, 'frame')}"
            yield f"Greenness leaves out {frames}: {_listed(self._reasons)}.{several}"
        alike = defaultdict(list)
        for name, reasons in self._by_region.items():
            alike[reasons.total(), _listed(reasons)].append(name)
        for (count, listed), names in alike.items():
            frames = counted(count, "more frame" if self._left_out else "frame")
            yield f"For {' and '.join(names)}, greenness leaves out {frames}: {listed}."


def _listed(reasons: Counter[str]) -> str:
    return ", ".join(f"{reason} ({count})" for reason, count in reasons.most_common())
