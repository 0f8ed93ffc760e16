"""Names for the arrays that routing passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def ratio(part: Floats, whole: Floats | float, otherwise: Floats | float = 0.0) -> Floats:
    """`part / whole`, and `otherwise` where the whole is nothing."""
    some = np.greater(whole, 0)
    return np.where(some, part / np.where(some, whole, 1.0), otherwise)
