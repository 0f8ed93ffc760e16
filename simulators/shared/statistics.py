"""Means over seeds, and whether a difference is more than noise."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean and half the width of its 95% interval, which is infinite for a single seed."""

    mean: float
    margin: float

    @property
    def is_above_zero(self) -> bool:
        return self.mean - self.margin > 0

    @property
    def is_below_zero(self) -> bool:
        return self.mean + self.margin < 0

    def __format__(self, spec: str) -> str:
        """`f"{estimate:+.1f}"` gives `+2.0 ± 0.4`."""
        mean = format(self.mean, spec or ".2f")
        if math.isinf(self.margin):
            return mean
        return f"{mean} ± {format(self.margin, spec.lstrip('+') or '.2f')}"


def estimate(values: Iterable[float]) -> Estimate:
    """The mean of one value for each seed, with Student's t interval."""
    sample = np.fromiter(values, dtype=float)
    if len(sample) == 1:
        return Estimate(float(sample[0]), math.inf)
    error = sample.std(ddof=1) / math.sqrt(len(sample))
    return Estimate(float(sample.mean()), float(stats.t.ppf(0.975, len(sample) - 1) * error))


def paired_difference(first: Iterable[float], second: Iterable[float]) -> Estimate:
    """First less second, seed by seed, so that what the two share in a seed cancels."""
    return estimate(a - b for a, b in zip(first, second, strict=True))


def verdict(advantage: Estimate) -> str:
    """How a claim fares, given the paired difference that it says is positive."""
    if advantage.is_above_zero:
        return "held"
    if advantage.is_below_zero:
        return "reversed"
    return "needs more seeds" if math.isinf(advantage.margin) else "within noise"
