"""The term most like a mention, by the cosine of their character trigrams weighted by rarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from cqaal.taggers.arrays import Arrays

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LEAST_SIMILARITY = 0.5
_NEAREST = 10
_BITS = 20
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_TERMS_AT_ONCE = 20_000


@dataclass(frozen=True, slots=True)
class TermIndex:
    """Terms are folded words with a space between, so a Chinese trigram is a pair of characters."""

    trigrams: NDArray[np.int32]  # the hashes that occur, sorted
    bounds: NDArray[np.int64]  # the terms with trigram n are `holders[bounds[n] : bounds[n + 1]]`
    holders: NDArray[np.int32]
    lengths: NDArray[np.float32]  # of each term's vector

    @classmethod
    def of(cls, terms: Sequence[str]) -> Self:
        from scipy.sparse import vstack  # a flat model does not wait for SciPy

        starts = range(0, max(len(terms), 1), _TERMS_AT_ONCE)
        matrix = vstack([_trigrams(terms[n : n + _TERMS_AT_ONCE]) for n in starts]).tocsc()
        counts = np.diff(matrix.indptr)
        lengths = np.sqrt(matrix @ _rarity(counts, len(terms)) ** 2).astype(np.float32)
        used = np.flatnonzero(counts)
        bounds = np.append(matrix.indptr[used], matrix.nnz).astype(np.int64)
        return cls(used.astype(np.int32), bounds, matrix.indices.astype(np.int32), lengths)

    def similarities(self, mention: str) -> NDArray[np.float32]:
        """(terms,): from 0 to 1."""
        wanted = np.unique(_hashes(f" {mention} "))
        rows = np.searchsorted(self.trigrams, wanted[np.isin(wanted, self.trigrams, True)])
        counts = self.bounds[rows + 1] - self.bounds[rows]
        weights = (
            _rarity(np.append(counts, [0] * (len(wanted) - len(rows))), len(self.lengths)) ** 2
        )
        products = np.zeros(len(self.lengths), dtype=np.float32)
        for row, weight in zip(rows.tolist(), weights.tolist(), strict=False):
            products[self.holders[self.bounds[row] : self.bounds[row + 1]]] += weight
        return np.asarray(products / (self.lengths * np.sqrt(weights.sum())).clip(1e-9))

    def arrays(self) -> Arrays:
        return {name: getattr(self, name) for name in self.__slots__}


def highest(similarities: NDArray[np.float32]) -> list[tuple[int, float]]:
    """The rows of the few terms that are most alike, with their similarities."""
    rows = np.flatnonzero(similarities > LEAST_SIMILARITY)
    rows = rows[np.argsort(-similarities[rows], kind="stable")[:_NEAREST]]
    return [(row, float(similarities[row])) for row in rows.tolist()]


def _rarity(counts: NDArray[np.integer], terms: int) -> NDArray[np.float32]:
    return np.asarray(1 + np.log((1 + terms) / (1 + counts)), dtype=np.float32)


def _hashes(text: str) -> NDArray[np.int32]:
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    mixed = ((points[:-2] * _MIXER + points[1:-1]) * _MIXER + points[2:]) * _MIXER
    return (mixed >> np.uint64(64 - _BITS)).astype(np.int32)


def _trigrams(terms: Sequence[str]) -> "csr_array":
    """(terms, hashes): which term has which."""
    from scipy.sparse import csr_array

    owner = np.repeat(np.arange(len(terms), dtype=np.int32), [len(term) + 2 for term in terms])
    inside = owner[:-2] == owner[2:]
    places = owner[:-2][inside], _hashes("".join(f" {term} " for term in terms))[inside]
    return csr_array((np.ones(inside.sum(), bool), places), shape=(len(terms), 1 << _BITS))
