"""Multinomial logistic regression on named features, which every component shares.

SciPy is imported late, so that a flat model does not wait for it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Features = Sequence[str]
Probabilities = NDArray[np.float64]

_ITERATIONS = 150


@dataclass(frozen=True, slots=True)
class Classifier:
    """Classes are numbered, and their meaning is the caller's."""

    rows: Mapping[str, int]
    weights: NDArray[np.float32]  # (features, classes)

    @classmethod
    def fit(
        cls,
        cases: Sequence[tuple[Features, int, float]],
        classes: int,
        penalty: float,
        prior: Mapping[tuple[str, int], float] | None = None,
        least_count: int = 1,
    ) -> Self:
        """From each case's features, class and weight.

        The L2 `penalty` draws each weight toward its `prior`, so that with no case at all the
        classifier is the prior, and labels overrule it only as far as they bear out.
        """
        from scipy.optimize import minimize
        from scipy.special import log_softmax

        prior = prior or {}
        counts = Counter(feature for features, _, _ in cases for feature in features)
        names = {name for name, count in counts.items() if count >= least_count}
        rows = {name: row for row, name in enumerate(sorted(names | {name for name, _ in prior}))}
        centre = np.zeros((len(rows), classes))
        for (name, column), weight in prior.items():
            centre[rows[name], column] = weight
        matrix = _matrix(rows, [features for features, _, _ in cases])
        true = np.arange(len(cases)), np.array([case[1] for case in cases], dtype=int)
        weights = np.array([case[2] for case in cases])

        def loss(flat: Probabilities) -> tuple[float, Probabilities]:
            shift = flat.reshape(centre.shape)
            logs = log_softmax(matrix @ (centre + shift), axis=1)
            errors = np.exp(logs)
            errors[true] -= 1
            gradient = matrix.T @ (errors * weights[:, None]) + penalty * shift
            return penalty * (flat @ flat) / 2 - weights @ logs[true], gradient.ravel()

        if len(cases) and centre.size:
            start, options = np.zeros(centre.size), {"maxiter": _ITERATIONS, "ftol": 1e-5}
            best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
            centre += best.reshape(centre.shape)
        return cls(rows, centre.astype(np.float32))

    def probabilities(self, cases: Sequence[Features]) -> Probabilities:
        """(cases, classes)"""
        from scipy.special import softmax

        return np.asarray(softmax(_matrix(self.rows, cases) @ self.weights, axis=1))

    @classmethod
    def of(cls, features: Sequence[str], weights: NDArray[np.float32]) -> Self:
        if len(features) != len(weights):
            raise ValueError("the weights do not fit their features")
        return cls({name: row for row, name in enumerate(features)}, weights)


def _matrix(rows: Mapping[str, int], cases: Sequence[Features]) -> "csr_array":
    from scipy.sparse import csr_array

    columns = [sorted({rows[name] for name in features if name in rows}) for features in cases]
    bounds = np.cumsum([0, *map(len, columns)])
    flat = np.array([column for case in columns for column in case], dtype=np.int32)
    return csr_array((np.ones(len(flat)), flat, bounds), shape=(len(cases), len(rows)))
