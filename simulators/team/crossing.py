"""Where a method's mean learning curve reaches the baseline's final F1."""

import math
from collections.abc import Sequence

import numpy as np

from cqaal.quality.arrays import Floats, Integers

_RESAMPLES = 1000
_FEWEST_SEEDS = 3  # for an interval


def crossing(shares: Sequence[float], f1: Floats, goal: float) -> float:
    """The first share at which the curve has the goal, on a log scale. Infinite if never."""
    reached = np.flatnonzero(f1 >= goal)
    if not len(reached):
        return math.inf
    if (after := int(reached[0])) == 0:
        return shares[0]
    part = (goal - f1[after - 1]) / (f1[after] - f1[after - 1])
    return float(shares[after - 1] * (shares[after] / shares[after - 1]) ** part)


def money_needed(shares: Sequence[float], curves: Floats, goals: Floats) -> str:
    """From (runs, shares) and each run's own goal, with a 95% bootstrap interval over the runs."""

    def of(runs: slice | Integers) -> float:
        return crossing(shares, curves[runs].mean(axis=0), float(goals[runs].mean()))

    def written(share: float) -> str:
        if math.isinf(share):
            return f"> {shares[-1]:.0%}"
        return f"{'≤ ' if share == shares[0] else ''}{share:.0%}"

    if math.isinf(share := of(slice(None))) or len(goals) < _FEWEST_SEEDS:
        return written(share)
    draws = np.random.default_rng(0).integers(len(goals), size=(_RESAMPLES, len(goals)))
    low, high = np.quantile([of(runs) for runs in draws], [0.025, 0.975], method="inverted_cdf")
    return f"{written(share)} ({written(low)} to {written(high)})"
