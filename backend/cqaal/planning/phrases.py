"""Notes as sets of short phrases: what they share with the pool, and with each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from cqaal.quality.arrays import Floats, Integers, ratio, totals

BUCKETS = 1 << 18
_LENGTHS = (2, 3)  # in tokens
_DIMENSIONS = 1024
_TOPICS = 6
_TOPIC_SAMPLE = 1000
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def token_codes(characters: Integers, offsets: Integers) -> Integers:
    """A hash for each token, given code points and (tokens, 2) offsets into them.

    All numbers get one code and ASCII case is ignored, so a template filled in twice looks alike.
    """
    points = characters.astype(np.uint64)
    points[(points >= ord("A")) & (points <= ord("Z"))] += np.uint64(ord("a") - ord("A"))
    starts, ends = offsets.T
    sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(_mixed(points))])
    codes = sums[ends] - sums[starts] + points[starts] * _MIXER
    first = points[starts]
    is_number = ((first >= ord("0")) & (first <= ord("9"))) | (
        (first >= ord("０")) & (first <= ord("９"))
    )
    return np.where(is_number, np.uint64(1), codes)


def phrase_matrix(codes: Integers, sizes: Integers, uncertainty: Floats) -> sparse.csr_array:
    """(notes, BUCKETS): the learner's greatest uncertainty about each phrase in each note.

    `codes` and `uncertainty` run over all the notes' tokens, and `sizes` counts each note's.
    """
    owner = np.repeat(np.arange(len(sizes)), sizes)
    keys, values = [], []
    hashes: Integers = np.zeros(len(codes), np.uint64)
    total: Floats = np.zeros(len(codes))
    for length in range(1, max(_LENGTHS) + 1):
        count = max(len(codes) - length + 1, 0)
        hashes = _mixed(hashes[:count] + codes[length - 1 :].astype(np.uint64))
        total = total[:count] + uncertainty[length - 1 :]
        if length in _LENGTHS:
            inside = owner[:count] == owner[length - 1 :]
            buckets = (hashes % np.uint64(BUCKETS)).astype(np.int64)
            keys.append((owner[:count] * BUCKETS + buckets)[inside])
            values.append(total[inside] / length)
    distinct, which = np.unique(np.concatenate(keys), return_inverse=True)
    greatest = np.zeros(len(distinct), np.float32)
    np.maximum.at(greatest, which, np.concatenate(values).astype(np.float32))
    starts = np.searchsorted(distinct, np.arange(len(sizes) + 1) * BUCKETS)
    return sparse.csr_array(
        (greatest, (distinct % BUCKETS).astype(np.int32), starts.astype(np.int32)),
        shape=(len(sizes), BUCKETS),
    )


@dataclass(frozen=True, slots=True)
class Phrases:
    """The phrases of a set of notes."""

    matrix: sparse.csr_array  # as from `phrase_matrix`
    frequency: Floats  # (BUCKETS,): how many notes hold each phrase

    @classmethod
    def stacked(cls, matrices: Sequence[sparse.csr_array]) -> Self:
        frequency = np.zeros(BUCKETS)
        for matrix in matrices:
            frequency += np.bincount(matrix.indices, minlength=BUCKETS)
        return cls(sparse.vstack(matrices, format="csr"), frequency)

    def of(self, note: int) -> Integers:
        start, end = self.matrix.indptr[note : note + 2]
        return np.asarray(self.matrix.indices[start:end])

    def count(self, notes: Integers, weights: Floats) -> Floats:
        """(BUCKETS,): the summed weights of the given notes that hold each phrase."""
        rows = self.matrix[notes]
        return totals(rows.indices, np.repeat(weights, np.diff(rows.indptr)), BUCKETS)

    def share_unique(self, notes: Integers, among: Integers) -> Floats:
        """(notes,): the share of each one's phrases that no second note of `among` holds."""
        alone = self.count(among, np.ones(len(among))) <= 1
        rows = self.matrix[notes]
        sizes = np.diff(rows.indptr)
        owner = np.repeat(np.arange(len(notes)), sizes)
        return ratio(totals(owner, alone[rows.indices], len(notes)), sizes)

    def vectors(self, notes: Integers, *, shared: bool = False) -> Floats:
        """Each note's phrases weighted by rarity and folded, with signs, into a unit vector.

        With `shared`, a phrase also weighs by how many other notes hold it, which brings out the
        kind of a note instead of its particulars.
        """
        rows = self.matrix[notes]
        frequency = self.frequency[rows.indices]
        weight = np.log((1 + self.matrix.shape[0]) / frequency) * (frequency - 1 if shared else 1)
        signed = np.where(rows.indices & _DIMENSIONS, weight, -weight).astype(np.float32)
        folded = sparse.csr_array(
            (signed, rows.indices % _DIMENSIONS, rows.indptr), shape=(len(notes), _DIMENSIONS)
        ).toarray()
        return _unit(folded)


class Topics:
    """Places notes along the few directions in which the pool's phrases vary most."""

    def __init__(self, phrases: Phrases) -> None:
        self._phrases = phrases
        count = phrases.matrix.shape[0]
        rng = np.random.default_rng(0)
        some = rng.choice(count, min(count, _TOPIC_SAMPLE), replace=False)
        sample = phrases.vectors(some, shared=True)
        self._centre = sample.mean(axis=0)
        sample -= self._centre
        axes = rng.standard_normal((_DIMENSIONS, _TOPICS), dtype=np.float32)
        for _ in range(3):  # subspace iteration
            axes = np.linalg.qr(sample.T @ (sample @ axes))[0]
        # A direction weighs by its variance, or the minor ones would drown the kinds of note.
        self._axes = axes @ (axes.T @ sample.T @ (sample @ axes)) / max(len(sample), 1)

    def of(self, notes: Integers) -> Floats:
        """(notes, topics): unit vectors."""
        return _unit((self._phrases.vectors(notes, shared=True) - self._centre) @ self._axes)


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20))


def _mixed(values: Integers) -> Integers:
    mixed = (values + _MIXER) * _MIXER
    mixed = (mixed ^ (mixed >> np.uint64(29))) * _MIXER
    return np.asarray(mixed ^ (mixed >> np.uint64(32)))
