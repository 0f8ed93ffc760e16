"""Words grouped by the company that they keep, so that a new word is known by its like.

Vectors are an SVD of positive PMI (Levy and Goldberg, 2014), and clusters their k-means.
"""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np

from cqaal.taggers.arrays import Arrays, Doubles, Flags, Integers, Keys
from cqaal.taggers.features import Vocabulary
from cqaal.taggers.tokenized import CLUSTERS, TokenFeature, TokenizedNotes

_SIZES = (20, 60, 180)  # one for each of `CLUSTERS`
_NEIGHBOURS = (-2, -1, 1, 2)
_DIMENSIONS = 40
_LEAST_COUNT = 2


class WordClusters:
    def __init__(self, words: Keys, clusters: Keys) -> None:
        """`clusters` has a row for each word, after one of zeros for unknown words."""
        if clusters.shape != (len(words) + 1, len(CLUSTERS)):
            raise ValueError("the clusters do not fit their words")
        self._vocabulary, self._clusters = Vocabulary(words), clusters

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self | None:
        """`None` for too few distinct words."""
        from sklearn.cluster import KMeans  # slow to import

        tokens = TokenizedNotes(texts).features[:, TokenFeature.WORD]
        words, numbers, counts = np.unique(tokens, return_inverse=True, return_counts=True)
        kept = (counts >= _LEAST_COUNT) & (words != 0)
        if kept.sum() <= max(_SIZES):
            return None
        vectors = _vectors(numbers, kept)
        with warnings.catch_warnings(action="ignore"):  # templates give words the same vector
            found = [KMeans(size, n_init=1, random_state=0).fit(vectors).labels_ for size in _SIZES]
        clusters = np.vstack([np.zeros(len(_SIZES)), 1 + np.transpose(found)])
        return cls(words[kept], clusters.astype(np.uint64))

    def mark(self, notes: TokenizedNotes) -> None:
        rows = self._vocabulary.rows(notes.features[:, TokenFeature.WORD].copy())
        notes.features[:, CLUSTERS] = self._clusters[rows]
        notes.has_clusters = True

    def arrays(self) -> Arrays:
        return {"clusters/words": self._vocabulary.keys, "clusters/clusters": self._clusters}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self | None:
        if "clusters/words" not in arrays:
            return None
        return cls(arrays["clusters/words"], arrays["clusters/clusters"])


def _vectors(numbers: Integers, kept: Flags) -> Doubles:
    from scipy import sparse
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    ones, shape = np.ones(len(numbers)), (len(kept), len(kept))
    beside = [sparse.csr_array((ones, (numbers, np.roll(numbers, n))), shape) for n in _NEIGHBOURS]
    pairs = sparse.hstack(beside).tocoo()
    contexts = pairs.sum(axis=0) ** 0.75
    expected = pairs.sum(axis=1)[pairs.row] * contexts[pairs.col] / contexts.sum()
    pairs.data = np.log(pairs.data / expected).clip(0)
    left, values, _ = randomized_svd(pairs.tocsr()[kept], _DIMENSIONS, random_state=0)
    return np.asarray(normalize(left * np.sqrt(values)))
