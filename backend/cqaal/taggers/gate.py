"""The gate that keeps a clearly worse model from being published."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.metrics import ENOUGH_NOTES
from cqaal.corpus.spans import Spans

TOLERANCE = 1.0
"""The F1 points by which two fits on the same notes differ through chance alone."""

_RESAMPLES = 1000
_CERTAINTY = 0.95


@dataclass(frozen=True, slots=True)
class Comparison:
    """Two models' F1 on the same notes."""

    published_f1: float
    candidate_f1: float
    notes: int
    clearly_worse: bool

    def __str__(self) -> str:
        return (
            f"the new model scored F1 {self.candidate_f1:.1f} against the published model's "
            f"{self.published_f1:.1f} on {self.notes} notes"
        )


def compare_models(
    true: Sequence[Spans], published: Sequence[Spans], candidate: Sequence[Spans]
) -> Comparison:
    """Whether the candidate is more than `TOLERANCE` behind in 95% of paired resamples of notes.

    Both must have had the same chance to learn these notes: best, neither has seen them. Fewer
    than `ENOUGH_NOTES` with entities show nothing clearly.
    """
    counts = np.array(
        [
            [(2 * len(set(answer) & set(guess)), len(answer) + len(guess)) for guess in guesses]
            for answer, *guesses in zip(true, published, candidate, strict=True)
        ],
        dtype=np.float64,
    ).reshape(-1, 2, 2)  # (notes, models, the F1's numerator and denominator)
    old, new = _f1(counts.sum(axis=0)).tolist()
    telling = counts[counts.any(axis=(1, 2))]
    if len(telling) < ENOUGH_NOTES:
        return Comparison(old, new, len(counts), clearly_worse=False)
    random = np.random.default_rng(0)
    draws = random.multinomial(len(telling), np.full(len(telling), 1 / len(telling)), _RESAMPLES)
    scores = _f1(np.tensordot(draws, telling, 1))
    behind = np.mean(scores[:, 0] - scores[:, 1] > TOLERANCE)
    return Comparison(old, new, len(counts), clearly_worse=bool(behind >= _CERTAINTY))


def _f1(totals: NDArray[np.floating]) -> NDArray[np.float64]:
    return np.asarray(100 * totals[..., 0] / np.maximum(totals[..., 1], 1))
