"""How the camera moves: from stance to stance, as a hand carries it."""

import math
from collections.abc import Sequence
from dataclasses import astuple, replace

import numpy as np

from drivers.devices import Floats
from drivers.simulated.scenery import SITES
from drivers.simulated.stance import Stance

# One entry for each field of a stance. The rates share no short period, so the sway never looks mechanical.
SWAY = np.array([0.006, 0.006, 0.008, 0.5, 0.5, 0.7])
SWAY_HZ = np.array([0.83, 0.97, 1.8, 0.61, 1.13, 0.89])
PACE_M_PER_S = 1.0
TURN_S = 3.0
REST_S = 3.0


class Walk:
    """Comes to rest exactly on each keyframe, and sways on the way. Angles turn the short way round.

    Two equal stances in a row are a standstill. A loop has to end on the stance that it starts from.
    """

    def __init__(self, keyframes: Sequence[tuple[float, Stance]], loop: bool = False) -> None:
        if not keyframes:
            raise ValueError("A walk needs at least one keyframe")
        self._times_s = np.array([t_s for t_s, _ in keyframes], float)
        if not (self._times_s[0] >= 0 and np.all(np.diff(self._times_s) > 0)):
            raise ValueError("Keyframe times must increase, from 0 or later")
        if loop and keyframes[0][1] != keyframes[-1][1]:
            raise ValueError("A loop must end on the stance that it starts from")
        self.duration_s = float(self._times_s[-1])
        self._loop = loop and self.duration_s > 0
        self._stances = np.array([astuple(stance) for _, stance in keyframes], float)
        self._moves = np.diff(self._stances, axis=0, append=self._stances[-1:])
        self._moves[:, 3:] = (self._moves[:, 3:] + 180) % 360 - 180

    def at(self, t_s: float) -> Stance:
        return Stance(*self.track(np.array([t_s], float))[0].tolist())

    def track(self, t_s: Floats) -> Floats:
        """The fields of the stance (n, 6) at each time."""
        if self._loop:
            t_s = t_s % self.duration_s
        progress = np.interp(t_s, self._times_s, np.arange(len(self._times_s)))
        leg = progress.astype(int)
        part = (progress - leg)[:, None]
        move = self._moves[leg]
        # Both curves start and end with no speed and no acceleration, so an IMU feels no jolt.
        eased = part**3 * (10 - 15 * part + 6 * part**2)
        unrest = (4 * part * (1 - part)) ** 3 * move.any(axis=1, keepdims=True)
        sway = SWAY * np.sin(2 * np.pi * SWAY_HZ * t_s[:, None])
        fields: Floats = self._stances[leg] + eased * move + unrest * sway
        return fields


def tour() -> Walk:
    """Round the sites for ever: rest at one, face the next, walk there and turn to its view."""
    sites = list(SITES.values())
    keyframes = [(0.0, sites[0])]
    for here, there in zip(sites, sites[1:] + sites[:1], strict=True):
        east_m, north_m, _ = there.position_m - here.position_m
        bearing_deg = math.degrees(math.atan2(east_m, north_m)) % 360
        for takes_s, stance in (
            (REST_S, here),
            (TURN_S, replace(here, heading_deg=bearing_deg)),
            (math.hypot(east_m, north_m) / PACE_M_PER_S, replace(there, heading_deg=bearing_deg)),
            (TURN_S, there),
        ):
            keyframes.append((keyframes[-1][0] + takes_s, stance))
    return Walk(keyframes, loop=True)
