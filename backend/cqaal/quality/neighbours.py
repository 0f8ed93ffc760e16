"""The most similar texts, by cosine."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from cqaal.quality.arrays import Floats, Integers, ratio

Vectors: TypeAlias = Floats | sparse.csr_matrix | sparse.csr_array
"""(texts, dimensions), dense or sparse, of any length."""

_COSINES_AT_ONCE = 2_000_000


def nearest(texts: Vectors, anchors: Vectors, count: int) -> tuple[Integers, Floats]:
    """For each text its `count` nearest anchors and their cosines, the nearest first.

    Negative cosines count as 0. Texts are compared in blocks, so memory grows only with the answer.
    """
    count = min(count, anchors.shape[0])
    indices = np.zeros((texts.shape[0], count), dtype=np.int64)
    cosines = np.zeros((texts.shape[0], count))
    if not count:
        return indices, cosines
    anchor_lengths = _lengths(anchors)
    step = max(1, _COSINES_AT_ONCE // anchors.shape[0])
    for start in range(0, texts.shape[0], step):
        block = slice(start, start + step)
        products = texts[block] @ anchors.T
        if not isinstance(products, np.ndarray):
            products = products.toarray()
        similar = ratio(products, _lengths(texts[block])[:, None] * anchor_lengths).clip(0, 1)
        top = np.sort(np.argpartition(-similar, count - 1, axis=1)[:, :count], axis=1)
        order = np.argsort(-np.take_along_axis(similar, top, axis=1), axis=1, kind="stable")
        indices[block] = np.take_along_axis(top, order, axis=1)
        cosines[block] = np.take_along_axis(similar, indices[block], axis=1)
    return indices, cosines


def _lengths(vectors: Vectors) -> Floats:
    squares = vectors**2 if isinstance(vectors, np.ndarray) else vectors.multiply(vectors)
    return np.asarray(np.sqrt(squares.sum(axis=1))).ravel()
