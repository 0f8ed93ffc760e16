"""Names for the arrays that taggers pass around, and the padding of ranges into batches."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Rows = NDArray[np.int32]
Keys = NDArray[np.uint64]
Flags = NDArray[np.bool_]
Arrays = dict[str, NDArray[Any]]


def bounds_of(lengths: Integers) -> Integers:
    """Where sequences of these lengths start when laid end to end, and where the last ends."""
    bounds = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def lengths_of(windows: Integers) -> Integers:
    return windows[:, 1] - windows[:, 0]


def padded_tokens(windows: Integers) -> tuple[Integers, Flags]:
    """(windows, longest): the tokens of each window, padded with its last, and which are real."""
    tokens = windows[:, :1] + np.arange(lengths_of(windows).max())
    return np.minimum(tokens, windows[:, 1:] - 1), tokens < windows[:, 1:]


def batches_of(order: Integers, lengths: Integers, tokens: int) -> list[Integers]:
    """Cut the windows, taken in this order, into batches of about so many tokens."""
    totals = np.cumsum(lengths[order])
    count = max(1, round(int(lengths[order].sum()) / tokens))
    numbers = (totals - 1) * count // totals[-1:]
    return np.split(order, np.flatnonzero(np.diff(numbers)) + 1) if len(order) else []


def under(prefix: str, arrays: Arrays) -> Arrays:
    """Those whose names have this prefix, without it."""
    return {name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)}
