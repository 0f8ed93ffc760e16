"""The equations of Cai, Zhou and Zheng, "Cost-Quality Adaptive Active Learning for Chinese
Clinical Named Entity Recognition" (arXiv 2008.12548).

The paper states them for one class decision. Here they apply to each token's marginals, and a
text gets the mean over its tokens.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from cqaal.quality.arrays import FREE, Flags, Floats, Integers
from cqaal.quality.neighbours import Vectors, nearest
from cqaal.taggers.interface import Prediction

NEIGHBOURS = 50


def least_confidence(probabilities: Floats) -> Floats:
    """1 − p₁, for each row of (decisions, classes)."""
    return np.asarray(
        1 - probabilities[np.arange(len(probabilities)), probabilities.argmax(axis=1)]
    )


def entropy(probabilities: Floats) -> Floats:
    """The entropy of each row over log N, so from 0 to 1. A single class has none."""
    classes = probabilities.shape[1]
    logarithms = np.log(probabilities.clip(1e-30))
    return np.asarray(-np.einsum("ij,ij->i", probabilities, logarithms) / np.log(max(classes, 2)))


def margin(probabilities: Floats) -> Floats:
    """p₁ − p₂, for each row."""
    rows, first = np.arange(len(probabilities)), probabilities.argmax(axis=1)
    rest = probabilities.copy()
    rest[rows, first] = 0
    return np.asarray(probabilities[rows, first] - rest[rows, rest.argmax(axis=1)])


def informativeness(least_confidence: Floats, entropy: Floats, margin: Floats) -> Floats:
    """(uncertainty + entropy / log N + 1 − (p₁ − p₂)) / 3."""
    return (least_confidence + entropy + 1 - margin) / 3


@dataclass(frozen=True, slots=True)
class Uncertainty:
    """How unsure a learner is, by three measures with one number a text."""

    least_confidence: Floats
    entropy: Floats
    informativeness: Floats

    @classmethod
    def of_decisions(cls, probabilities: Floats) -> Self:
        """For items that are one class decision each: (items, classes)."""
        unsure, spread = least_confidence(probabilities), entropy(probabilities)
        return cls(unsure, spread, informativeness(unsure, spread, margin(probabilities)))

    @classmethod
    def of_texts(cls, marginals: Iterable[Floats]) -> Self:
        """From each text's (tokens, tags) marginals. A text with no tokens has no uncertainty."""
        texts = list(marginals)
        sizes = np.array([len(text) for text in texts], dtype=int)
        tokens = cls.of_decisions(np.concatenate(texts) if texts else np.zeros((0, 1)))
        owner = np.repeat(np.arange(len(texts)), sizes)
        return cls(*(np.bincount(owner, m, len(texts)) / sizes.clip(1) for m in tokens.measures))

    @classmethod
    def of_predictions(cls, predictions: Sequence[Prediction]) -> Self:
        """`of_texts`, plus the doubt about the entities' details, which the paper does not have."""
        doubts = [each.detail_uncertainty.mean() if each.doubts else 0.0 for each in predictions]
        tags = cls.of_texts(each.marginals for each in predictions)
        return cls(*(measure + (1 - measure) * np.array(doubts) for measure in tags.measures))

    @property
    def measures(self) -> tuple[Floats, Floats, Floats]:
        return self.least_confidence, self.entropy, self.informativeness

    def take(self, texts: Integers) -> Self:
        return type(self)(*(measure[texts] for measure in self.measures))


def quality(texts: Vectors, labelled: Vectors, exact: Flags, count: int = NEIGHBOURS) -> Floats:
    """(1/a) Σ cos(x, h) · [i labelled h exactly right], over the a labelled texts nearest to x.

    `exact` is (labelled, labellers), and the result (texts, labellers). With fewer than a
    labelled texts all are used, and the sum is divided by their number.
    """
    indices, cosines = nearest(texts, labelled, count)  # both (texts, a)
    total = np.zeros((len(indices), exact.shape[1]))
    for neighbour, cosine in zip(indices.T, cosines.T, strict=True):
        total += cosine[:, None] * exact[neighbour]
    return total / max(int(indices.shape[1]), 1)


def costs_by_rank(skill: Floats, costs: Iterable[float] = (1.0, 1.2, 1.5)) -> Floats:
    """Each labeller's cost: the lowest for the lowest F1, and so on up."""
    return np.sort(list(costs))[np.argsort(np.argsort(skill, kind="stable"))]


def effectiveness(informativeness: Floats, quality: Floats, cost: Floats) -> Floats:
    """E(x, i) = informativeness(x) · quality_i(x) / cost_i, as (texts, labellers)."""
    return np.asarray(informativeness[:, None] * quality / np.maximum(cost, FREE))
