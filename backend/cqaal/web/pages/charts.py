"""The geometry of a line chart, in percentages of its plot. A template draws it as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_STEPS = 4  # on an axis, roughly


class Tick(NamedTuple):
    at: float
    text: str


class Dot(NamedTuple):
    x: float
    y: float  # from the top
    spent: float
    f1: float


@dataclass(frozen=True, slots=True)
class Chart:
    dots: Sequence[Dot]
    across: Sequence[Tick]
    up: Sequence[Tick]
    goal: float | None


def chart(curve: Sequence[tuple[float, float]], goal: float | None = None) -> Chart:
    """F1 against money, from (spent, F1) pairs."""
    scores = [f1 for _, f1 in curve] + ([] if goal is None else [goal])
    xs = _round_steps(0, max(spent for spent, _ in curve) or 1)
    ys = _round_steps(max(min(scores) - 1, 0), min(max(scores) + 1, 100))

    def x(value: float) -> float:
        return round(100 * value / xs[-1], 2)

    def y(value: float) -> float:
        return round(100 * (ys[-1] - value) / (ys[-1] - ys[0]), 2)

    return Chart(
        [Dot(x(spent), y(f1), spent, f1) for spent, f1 in curve],
        [Tick(x(value), f"{value:,.10g}") for value in xs],
        [Tick(y(value), f"{value:g}") for value in ys],
        None if goal is None else y(goal),
    )


def _round_steps(low: float, high: float) -> list[float]:
    """Even steps of 1, 2 or 5 times a power of ten, that reach both ends."""
    least = (high - low) / _STEPS
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= least)
    return [step * index for index in range(math.floor(low / step), math.ceil(high / step) + 1)]
