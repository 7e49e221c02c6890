"""When each sample was taken. A chip only counts them, by an oscillator that is a few per cent off."""

import math

import numpy as np

from drivers.devices import Floats

PERIOD_DOUBT = 0.04
WANDER_PER_ROOT_S = 3e-5  # of the period, as the chip warms and cools
SLIP_PERIODS = 4  # a count this far from the fit means that samples went missing


class Dating:
    """A Kalman filter of the newest sample's time and the period."""

    def __init__(self, rate_hz: float, after_s: float) -> None:
        self.period_s = 1 / rate_hz
        self.last_s = after_s  # the last time given out
        self._fit_s: float | None = None
        self._time_var, self._covar, self._period_var = 0.0, 0.0, (PERIOD_DOUBT / rate_hz) ** 2

    def interrupt(self) -> None:
        """Samples were lost. The period still holds."""
        self._fit_s = None

    def times(self, count: int, asked_s: float, answered_s: float) -> Floats:
        """Strictly rising times for the next samples, which the chip counted between those two moments."""
        # The newest was taken before the answer, and less than a period before the question.
        earliest_s = asked_s - self.period_s
        seen_s, seen_var = (earliest_s + answered_s) / 2, (answered_s - earliest_s) ** 2 / 12
        slip_s = SLIP_PERIODS * self.period_s + 3 * count * math.sqrt(self._period_var)
        fit_s = math.nan if self._fit_s is None else self._fit_s + count * self.period_s
        if earliest_s - slip_s < fit_s < answered_s + slip_s:
            fit_s = self._update(count, fit_s, seen_s, seen_var)
            before_s = self.last_s
        else:
            fit_s, self._time_var, self._covar = seen_s, seen_var, 0.0
            before_s = max(self.last_s, fit_s - count * self.period_s)
        self._fit_s = fit_s
        # A correction is spread over the batch, so that no step is far from a period.
        step_s = max((min(fit_s, answered_s) - before_s) / count, self.period_s / 2)
        self.last_s = before_s + count * step_s
        return before_s + step_s * np.arange(1.0, count + 1)

    def _update(self, count: int, fit_s: float, seen_s: float, seen_var: float) -> float:
        self._time_var += 2 * count * self._covar + count**2 * self._period_var
        self._covar += count * self._period_var
        self._period_var += (WANDER_PER_ROOT_S * self.period_s) ** 2 * count * self.period_s
        total_var = self._time_var + seen_var
        time_gain, period_gain = self._time_var / total_var, self._covar / total_var
        self.period_s += period_gain * (seen_s - fit_s)
        self._period_var -= period_gain * self._covar
        self._time_var *= 1 - time_gain
        self._covar *= 1 - time_gain
        return fit_s + time_gain * (seen_s - fit_s)
