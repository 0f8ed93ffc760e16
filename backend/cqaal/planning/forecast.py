"""What more money is likely to buy, from the learning curve so far."""

from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from cqaal.quality.arrays import Floats

LEVEL = 0.9
_DRAWS = 4000


class Forecast(NamedTuple):
    """Points of F1 that the next sum should add, with a `LEVEL` interval."""

    gain: float
    low: float
    high: float


def forecast_gain(spent: Floats, f1: Floats, next_sum: float) -> Forecast | None:
    """Extend F1 = ceiling − gap · (spent + head start)^−decay. It takes three distinct points.

    The curve's shape cannot be told from a few noisy points, so shapes and noise levels are drawn
    at random, fitted, and averaged by how well each explains the points.
    """
    if len(np.unique(spent)) < 3:
        return None
    rng = np.random.default_rng(0)
    now = spent.max()
    decay = np.exp(rng.uniform(np.log(0.2), np.log(3), (_DRAWS, 1)))
    head_start = now * np.exp(rng.uniform(np.log(0.01), np.log(5), (_DRAWS, 1)))
    noise = np.exp(rng.normal(np.log(0.5), 0.7, _DRAWS))  # of today's F1

    # Scaled so that a curve's slope is the F1 still to be had beyond today's.
    def progress(money: Floats | float) -> Floats:
        return np.asarray(1 - ((money + head_start) / (now + head_start)) ** -decay)

    errors = (100 - f1).clip(1)
    headroom = errors[spent.argmax()]
    steadiness = headroom / errors  # a poor model's F1 varies more
    x = progress(spent)  # (draws, points)
    x -= np.average(x, axis=1, weights=steadiness, keepdims=True)
    y = f1 - np.average(f1, weights=steadiness)
    precision = x**2 @ steadiness / noise**2 + headroom**-2
    slope, spread = x @ (steadiness * y) / noise**2 / precision, precision**-0.5
    fit = slope**2 * precision - y**2 @ steadiness / noise**2 - np.log(precision)
    # No curve passes 100, so slopes are drawn from below that, and a shape weighs by its chance.
    possible = log_ndtr((headroom - slope) / spread)
    slope += spread * ndtri_exp(possible - rng.exponential(size=_DRAWS))
    likelihood = fit / 2 - (len(y) - 1) * np.log(noise) + possible
    weights = np.exp(likelihood - likelihood.max())
    gains = slope * progress(now + next_sum)[:, 0]
    shares = [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2]
    return Forecast(*np.quantile(gains, shares, weights=weights, method="inverted_cdf").tolist())
