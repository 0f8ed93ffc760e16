"""A linear CRF on the n-grams around each token. It is strong where data is scarce."""

import math
from collections.abc import Iterator

import numpy as np

from cqaal.taggers import lattice
from cqaal.taggers.arrays import Arrays, Flags, Floats, Integers, Keys, Rows
from cqaal.taggers.compiled import compiled
from cqaal.taggers.features import UNKNOWN, Template, Vocabulary, feature_keys, frequent, no_keys
from cqaal.taggers.tags import OUTSIDE
from cqaal.taggers.tokenized import CLASSES, CLUSTERS, TokenFeature, TokenizedNotes
from cqaal.taggers.training_windows import BatchSampler, TrainingWindows

EPOCHS = 6
MIN_STEPS = 1000
BATCH_TOKENS = 512
_RATE = 0.15
_DROPOUT = 0.45
_EPSILON = 0.1
_MIN_COUNT = 3


def _run(feature: TokenFeature, first: int, length: int = 1) -> Template:
    return [(feature, distance) for distance in range(first, first + length)]


_TEMPLATES = [
    *(_run(TokenFeature.WORD, first) for first in range(-2, 3)),
    *(_run(TokenFeature.WORD, first, 2) for first in range(-2, 2)),
    *(_run(TokenFeature.WORD, first, 3) for first in range(-2, 1)),
    _run(TokenFeature.SHAPE, 0),
    *(_run(TokenFeature.SHAPE, first, 3) for first in range(-2, 1)),
    _run(TokenFeature.PREFIX, 0),
    _run(TokenFeature.SUFFIX, 0),
    [(TokenFeature.SHAPE, 0), (TokenFeature.LENGTH, 0)],
    [(TokenFeature.SHAPE, 0), (TokenFeature.LINE, 0)],
    [(TokenFeature.WORD, 0), (TokenFeature.NOTE, 0)],
    # A saved key depends on its template's position, so new ones go last.
    *(_run(part, 0) for part in (TokenFeature.STEM, TokenFeature.ENDING, TokenFeature.TAIL)),
]
_CLASS_TEMPLATES = [
    *(_run(feature, 0) for feature in CLASSES),
    *([(feature, 0), (TokenFeature.SHAPE, 0)] for feature in CLASSES),
    *(_run(TokenFeature.CLASS, first) for first in (-1, 1)),
    *(_run(TokenFeature.CLASS, first, 2) for first in (-1, 0)),
    *([(TokenFeature.CLASS, 0), (TokenFeature.WORD, beside)] for beside in (-1, 1)),
    [(TokenFeature.MEANING, 0), (TokenFeature.WORD, 1)],
]


def _keys(notes: TokenizedNotes) -> Keys:
    clusters = [_run(feature, 0) for feature in CLUSTERS if notes.has_clusters]
    return feature_keys(notes, [*_TEMPLATES, *clusters, *_CLASS_TEMPLATES * notes.has_classes])


class NgramScorer:
    """A score for each pair of a feature and a tag."""

    def __init__(self, vocabulary: Vocabulary, weights: Floats, transitions: Floats) -> None:
        self.vocabulary, self.weights, self.transitions = vocabulary, weights, transitions

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "NgramScorer":
        vocabulary = Vocabulary(arrays["keys"])
        if arrays["weights"].shape != (len(vocabulary), len(arrays["transitions"]) - 1):
            raise ValueError("the n-gram weights do not fit their features")
        return cls(vocabulary, arrays["weights"], arrays["transitions"])

    def arrays(self) -> Arrays:
        return {
            "keys": self.vocabulary.keys,
            "weights": self.weights,
            "transitions": self.transitions,
        }

    def emissions(self, notes: TokenizedNotes) -> Floats:
        return self.score(self.vocabulary.rows(_keys(notes)))

    def knows(self, notes: TokenizedNotes) -> Flags:
        """(tokens,): whether it has learned anything about each word."""
        own = _TEMPLATES.index(_run(TokenFeature.WORD, 0))
        keys = feature_keys(notes, _TEMPLATES[: own + 1])[:, own].copy()
        return np.asarray(self.vocabulary.rows(keys) != UNKNOWN)

    def score(self, rows: Rows) -> Floats:
        emissions = np.zeros((len(rows), self.weights.shape[1]), dtype=np.float32)
        _add_rows(self.weights, rows, emissions)
        return emissions


class NgramTraining:
    """AdaGrad with dropout of features, from all that `start` learned."""

    def __init__(self, windows: TrainingWindows, start: Arrays | None, old_tags: Integers) -> None:
        keys = _keys(windows.notes)
        # A rare feature far from any entity only says O again, and most features are such.
        inside = windows.tags != OUTSIDE
        near = inside | np.roll(inside, 1) | np.roll(inside, -1)
        known = Vocabulary(start["keys"] if start else no_keys())
        vocabulary = known.extended(np.union1d(frequent(keys, _MIN_COUNT), keys[near]))
        self._rows = vocabulary.rows(keys)
        weights = np.zeros((len(vocabulary), len(old_tags)), dtype=np.float32)
        transitions = np.zeros((len(old_tags) + 1, len(old_tags) + 1), dtype=np.float32)
        if start:
            weights[: len(known)] = start["weights"][:, old_tags] * (old_tags >= 0)
            old = np.append(old_tags, len(start["transitions"]) - 1)
            transitions[:] = start["transitions"][np.ix_(old, old)] * np.outer(old >= 0, old >= 0)
        self.scorer = NgramScorer(vocabulary, weights, transitions)

    def run(self, sampler: BatchSampler, random: np.random.Generator) -> Iterator[None]:
        """Train `scorer`, yielding after each step."""
        weights, transitions = self.scorer.weights, self.scorer.transitions
        squares, transition_squares = np.zeros_like(weights), np.zeros_like(transitions)
        forbidden = lattice.forbid_illegal(np.zeros_like(transitions), mid_note=True)
        for step, batch in enumerate(sampler.batches(random)):
            rows = self._rows[batch.tokens[batch.real]]
            draws = np.frombuffer(random.bytes(rows.size), np.uint8).reshape(rows.shape)
            rows *= draws >= 256 * _DROPOUT
            emissions = self.scorer.score(rows) / np.float32(1 - _DROPOUT)
            _, by_emission, by_transition = lattice.loss_and_gradients(
                emissions,
                batch.bounds,
                transitions + forbidden,
                batch.tags,
                batch.weights,
                batch.unasked,
            )
            rate = _RATE * min(1.0, 2 * (1 - step / sampler.steps))
            _descend(weights, squares, rows, by_emission, rate, _EPSILON)
            transition_squares += by_transition**2
            transitions -= rate * by_transition / np.sqrt(transition_squares + _EPSILON)
            yield


@compiled
def _add_rows(weights: Floats, rows: Rows, emissions: Floats) -> None:
    for token in range(len(rows)):
        for column in range(rows.shape[1]):
            row = rows[token, column]
            if row != UNKNOWN:
                for tag in range(weights.shape[1]):
                    emissions[token, tag] += weights[row, tag]


@compiled
def _descend(
    weights: Floats, squares: Floats, rows: Rows, gradients: Floats, rate: float, epsilon: float
) -> None:
    for token in range(len(rows)):
        for tag in range(weights.shape[1]):
            gradient = gradients[token, tag]
            if abs(gradient) < 1e-3:  # true of nearly all, after the first epoch
                continue
            for column in range(rows.shape[1]):
                row = rows[token, column]
                if row != UNKNOWN:
                    squares[row, tag] += gradient * gradient
                    weights[row, tag] -= rate * gradient / math.sqrt(squares[row, tag] + epsilon)
