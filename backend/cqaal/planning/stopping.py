"""When more labelling has stopped paying."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cqaal.messages import N_, Explained
from cqaal.planning.forecast import Forecast, forecast_gain
from cqaal.quality.arrays import Floats

PLATEAU = 0.5  # points of F1
_PLATEAU_POINTS = 5  # fewer can lie flat by chance, or because hardly anything was spent


class Stop(Explained):
    TARGET = "target", N_("You can stop: the model has reached your target.")
    BUDGET = "budget", N_("The budget is spent.")
    PLATEAU = "plateau", N_("Consider stopping: more labelling would add very little.")


@dataclass(frozen=True, slots=True)
class Advice:
    """The points of F1 that `next_sum` should add, and the rule that says to stop, if one does.

    There is no forecast until the F1 is known, on enough notes, at three different sums.
    """

    next_sum: float
    forecast: Forecast | None
    stop: Stop | None


def advise(
    curve: Sequence[tuple[float, float, float | None]],
    *,
    next_sum: float | None = None,
    target: float | None = None,
    budget: float | None = None,
) -> Advice:
    """Judge a list of (money spent so far, F1 in percent, its lower bound), oldest first.

    A score with no bound rests on too few notes, and counts for nothing. The target is reached
    when the last score's bound reaches it.
    `next_sum` is by default half as much again as is spent, or the rest of the budget if less.
    A plateau is when even the top of the interval for half as much again is under `PLATEAU`.
    """
    points = np.array(curve, dtype=float).reshape(-1, 3)
    now = float(points[:, 0].max(initial=0))
    is_bounded = ~np.isnan(points[:, 2])
    # Earlier scores do not speak for a model that has no such score itself.
    spent, f1, bound = points[is_bounded & is_bounded[-1:]].T
    left = np.inf if budget is None else max(budget - now, 0.0)
    if next_sum is None:
        next_sum = min(now / 2, left)
    stop = None
    if target is not None and len(bound) and bound[-1] >= target:
        stop = Stop.TARGET
    elif left <= 0:
        stop = Stop.BUDGET
    elif _has_levelled_off(spent, f1):
        stop = Stop.PLATEAU
    return Advice(next_sum, forecast_gain(spent, f1, next_sum), stop)


def _has_levelled_off(spent: Floats, f1: Floats) -> bool:
    if len(np.unique(spent)) < _PLATEAU_POINTS:
        return False
    outlook = forecast_gain(spent, f1, float(spent.max()) / 2)
    return outlook is not None and outlook.high < PLATEAU
