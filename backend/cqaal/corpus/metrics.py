"""Strict entity precision, recall and F1."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cqaal.corpus.spans import Span, Spans

MATCHING_RULE = "strict: start, end and label must all match"

ENOUGH_NOTES = 20
"""No decision rests on a score from fewer notes with entities, true or predicted."""

_CONFIDENCE = 0.95
_RESAMPLES = 1000


@dataclass(frozen=True, slots=True)
class Score:
    """Entity counts, and the percentages that follow. A share of nothing is 0, as in seqeval."""

    correct: int = 0
    predicted: int = 0
    true: int = 0

    @property
    def false_positives(self) -> int:
        return self.predicted - self.correct

    @property
    def false_negatives(self) -> int:
        return self.true - self.correct

    @property
    def precision(self) -> float:
        return _percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _percent(self.correct, self.true)

    @property
    def f1(self) -> float:
        return _percent(2 * self.correct, self.predicted + self.true)


@dataclass(frozen=True, slots=True)
class Scores:
    """The micro average, and one score for each label that either side used."""

    overall: Score
    by_label: Mapping[str, Score]

    @classmethod
    def of(cls, matched: Counter[str], found: Counter[str], expected: Counter[str]) -> "Scores":
        return cls(
            overall=Score(matched.total(), found.total(), expected.total()),
            by_label={
                label: Score(matched[label], found[label], expected[label])
                for label in sorted(found | expected)
            },
        )


def score_spans(true: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> Scores:
    """Compare two labellings of the same notes, note by note, under `MATCHING_RULE`."""
    matched, found, expected = Counter[str](), Counter[str](), Counter[str]()
    for answer, guess in zip(map(set, true), map(set, predicted), strict=True):
        matched.update(span.label for span in answer & guess)
        found.update(span.label for span in guess)
        expected.update(span.label for span in answer)
    return Scores.of(matched, found, expected)


def f1_lower_bound(true: Sequence[Spans], predicted: Sequence[Spans]) -> float | None:
    """The one-sided 95% bound of the F1, or `None` without `ENOUGH_NOTES`.

    It is the lower of a bootstrap over notes, which allows for mistakes that come together, and
    Wilson's bound over entities, which allows for a sample that has no mistake by luck.
    """
    counts = np.array(
        [
            (len(answer & guess), len(answer | guess))
            for answer, guess in zip(map(set, true), map(set, predicted), strict=True)
            if answer or guess
        ]
    )  # (notes, entities on both sides and on either)
    if len(counts) < ENOUGH_NOTES:
        return None
    random = np.random.default_rng(0)
    draws = np.array([random.choice(counts, len(counts)).sum(axis=0) for _ in range(_RESAMPLES)])
    resampled = float(np.quantile(draws[:, 0] / draws[:, 1], 1 - _CONFIDENCE))
    jaccard = min(resampled, _wilson_lower_bound(*counts.sum(axis=0).tolist()))
    return 200 * jaccard / (1 + jaccard)


def _wilson_lower_bound(successes: int, trials: int) -> float:
    z = NormalDist().inv_cdf(_CONFIDENCE)
    margin = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4)
    return max((successes + z**2 / 2 - margin) / (trials + z**2), 0.0)


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
