"""The most similar texts, by cosine."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from cqaal.quality.arrays import Floats, Integers

Vectors: TypeAlias = Floats | sparse.csr_matrix | sparse.csr_array
"""(texts, dimensions), dense or sparse, of any length."""


def nearest(texts: Vectors, anchors: Vectors, count: int) -> tuple[Integers, Floats]:
    """For each text its `count` nearest anchors and their cosines, the nearest first.

    Negative cosines count as 0.
    """
    count = min(count, anchors.shape[0])
    if not (count and texts.shape[0]):
        return np.zeros((texts.shape[0], count), dtype=int), np.zeros((texts.shape[0], count))
    from sklearn import config_context, neighbors  # slow to import

    search = neighbors.NearestNeighbors(n_neighbors=count, metric="cosine").fit(anchors)
    with config_context(working_memory=16):  # MiB at a time, in place of 1,024
        distances, indices = search.kneighbors(texts)
    return indices, (1 - distances.astype(float)).clip(0)
