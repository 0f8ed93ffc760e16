"""Names for the arrays that quality and planning pass around, and sums over them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]

FREE = 1e-9  # stands in for a volunteer's price wherever prices divide


def ratio(part: Floats, whole: Floats | float, otherwise: Floats | float = 0.0) -> Floats:
    """`part / whole`, and `otherwise` where the whole is nothing."""
    some = np.greater(whole, 0)
    return np.where(some, part / np.where(some, whole, 1.0), otherwise)


def totals(group: Integers, values: Floats | Flags, groups: int) -> Floats:
    """(groups,): the sum of the values in each group."""
    return np.bincount(group, values, groups).astype(float)
