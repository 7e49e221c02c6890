"""An autumn before a fixed camera: trees that brown on a known curve, in changing light."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta, timezone

import cv2
import numpy as np

from drivers.simulated.canvas import CLASSES, Pixels
from drivers.simulated.scenery import SITES
from drivers.simulated.world import SIZE, World

ZONE = timezone(timedelta(hours=-5))
POSITION = (42.5, -75.0)  # latitude, longitude
BROWN = np.array([[0.35, 0.95, 0], [0.15, 0.52, 0.05], [0, 0.1, 0.55]])  # from a green leaf's RGB
FOG = (196, 200, 204)
NOISE_MARGIN_PX = 64


@dataclass(frozen=True)
class Autumn:
    """Times must have a zone. A frame depends on its time and the seed alone."""

    start: datetime = datetime(2026, 9, 1, tzinfo=ZONE)
    half_way: datetime = datetime(2026, 10, 12, 12, tzinfo=ZONE)
    pace_days: float = 5.0  # of the logistic curve
    knock: datetime | None = datetime(2026, 10, 6, 2, tzinfo=ZONE)
    knock_deg: tuple[float, float, float] = (2.0, -1.5, 1.0)  # heading, pitch and roll
    foggy_share: float = 0.08  # of the days
    size: tuple[int, int] = SIZE
    seed: int = 0
    _made: dict[bool, tuple[Pixels, Pixels, Pixels, Pixels]] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def times(self, days: int, per_day: int) -> Iterator[datetime]:
        """Evenly from 8:00 to 16:00."""
        for day in range(days):
            for i in range(per_day):
                yield self.start + timedelta(days=day, seconds=round(3600 * (8 + 8 * (i + 0.5) / per_day)))

    def brown_share(self, time: datetime) -> float:
        return 0.5 + 0.5 * math.tanh((time - self.half_way) / timedelta(days=2 * self.pace_days))

    def is_foggy(self, time: datetime) -> bool:
        return time > self.start + timedelta(days=1) and self._weather(time).random() < self.foggy_share

    def labels(self, time: datetime) -> Pixels:
        """An index into CLASSES for each pixel."""
        return self._layers(time)[2]

    def image(self, time: datetime) -> Pixels:
        """RGB."""
        green, brown, _, noise = self._layers(time)
        share, weather = self.brown_share(time), self._weather(time)
        rng = np.random.default_rng([self.seed, 1, int(time.timestamp())])
        clear = 0.12 if self.is_foggy(time) else 1.0
        local = time.astimezone(ZONE)
        off_noon = abs(local.hour + local.minute / 60 - 12) / 6
        light = weather.uniform(0.8, 1.05) * rng.uniform(0.92, 1.05) * max(0.03, 1 - 0.6 * off_noon**3)
        warmth = weather.normal(0, 0.02) + rng.normal(0, 0.01) + 0.06 * min(off_noon, 1) ** 2
        gains = light * np.array([1 + warmth, 1 + rng.normal(0, 0.003), 1 - warmth])
        lighting = np.column_stack([np.diag(gains * clear), gains * FOG * (1 - clear)])
        lit = cv2.transform(cv2.addWeighted(green, 1 - share, brown, share, 0), lighting)
        x, y = rng.integers(NOISE_MARGIN_PX, size=2)
        return cv2.addWeighted(lit, 1, noise[y : y + self.size[1], x : x + self.size[0]], 1, -128)

    def jpeg(self, time: datetime) -> bytes:
        bgr = cv2.cvtColor(self.image(time), cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()

    def _weather(self, time: datetime) -> np.random.Generator:
        return np.random.default_rng([self.seed, 0, time.astimezone(ZONE).toordinal()])

    def _layers(self, time: datetime) -> tuple[Pixels, Pixels, Pixels, Pixels]:
        """Summer, late autumn, labels and noise. The world is drawn once for each view."""
        if not self._made:
            world, site = World(self.seed), SITES["Old barn"]
            heading, pitch, roll = self.knock_deg
            after = replace(
                site,
                heading_deg=site.heading_deg + heading,
                pitch_deg=site.pitch_deg + pitch,
                roll_deg=site.roll_deg + roll,
            )
            shape = self.size[1] + NOISE_MARGIN_PX, self.size[0] + NOISE_MARGIN_PX, 3
            noise = np.random.default_rng(self.seed).normal(128.5, 2, shape).astype(np.uint8)
            for knocked, stance in enumerate((site, after)):
                seen = world.render(stance, self.size)
                is_tree = seen.labels[..., None] == CLASSES.index("tree")
                brown = np.where(is_tree, cv2.transform(seen.image, BROWN), seen.image)
                self._made[bool(knocked)] = seen.image, brown, seen.labels, noise
        return self._made[self.knock is not None and time >= self.knock]
