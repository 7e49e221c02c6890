"""The paper's method, its two baselines, and its thresholds."""

from enum import Enum, auto
from typing import NamedTuple


class Measure(Enum):
    ORDINAL = auto()  # share matched times rank correlation: the paper's Table 2
    SHARE = auto()  # share matched alone: Table 3
    EPIPOLAR = auto()  # share matched that fits one fundamental matrix: Table 4


class Settings(NamedTuple):
    measure: Measure = Measure.ORDINAL
    weights: tuple[float, float, float] = (1, 1, 1)  # of x, y and depth; only their proportions count
    least_score: float = 0.02  # t_d; this and t_a are the medians of the paper's Table 2
    least_lead: float = 1.2  # t_a
