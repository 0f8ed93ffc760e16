"""Features of tokens as 64-bit keys, and the vocabulary that gives each known key a row."""

from collections.abc import Sequence

import numpy as np

from cqaal.taggers.arrays import Integers, Keys, Rows
from cqaal.taggers.compiled import compiled
from cqaal.taggers.tokenized import MIXER, TokenizedNotes

Template = Sequence[tuple[int, int]]
"""One kind of feature: the token features that it joins, each with the distance of its token."""

UNKNOWN = 0


def feature_keys(notes: TokenizedNotes, templates: Sequence[Template]) -> Keys:
    """(tokens, templates): each token's keys, or 0 where it lacks a token feature."""
    parts = [(column, *part) for column, template in enumerate(templates) for part in template]
    keys = np.empty((len(notes), len(templates)), dtype=np.uint64)
    _fill_keys(notes.features, notes.bounds, np.array(parts, dtype=np.int64), keys)
    return keys


def frequent(keys: Keys, least: int) -> Keys:
    """The keys that occur at least so often, sorted."""
    distinct, counts = np.unique(keys, return_counts=True)
    return distinct[counts >= least]


class Vocabulary:
    """Known keys, numbered from 1 in the order given. All others are `UNKNOWN`."""

    def __init__(self, keys: Keys) -> None:
        self.keys = keys
        # An open-addressed table of (key, row), at most a quarter full.
        self._table = np.zeros((4 << len(keys).bit_length(), 2), dtype=np.uint64)
        _insert(self._table, keys)

    def __len__(self) -> int:
        """The number of rows, with the one for unknown keys."""
        return len(self.keys) + 1

    def rows(self, keys: Keys) -> Rows:
        rows = np.empty(keys.shape, dtype=np.int32)
        _look_up(self._table, keys.ravel(), rows.ravel())
        return rows

    def extended(self, keys: Keys) -> "Vocabulary":
        """A vocabulary with these distinct keys too, in which every old key keeps its row."""
        return Vocabulary(
            np.concatenate([self.keys, keys[(self.rows(keys) == UNKNOWN) & (keys != 0)]])
        )


def no_keys() -> Keys:
    return np.empty(0, dtype=np.uint64)


@compiled
def _fill_keys(features: Keys, bounds: Integers, parts: Integers, keys: Keys) -> None:
    for note in range(len(bounds) - 1):
        first, stop = bounds[note], bounds[note + 1]
        for token in range(first, stop):
            column, key = -1, np.uint64(0)
            for part in range(len(parts)):
                if parts[part, 0] != column:
                    column = parts[part, 0]
                    key = np.uint64(column + 1) * MIXER
                other = token + parts[part, 2]
                feature = features[other, parts[part, 1]] if first <= other < stop else MIXER
                mixed = (key ^ (key >> np.uint64(29)) ^ feature) * MIXER
                keys[token, column] = key = mixed * np.uint64((key != 0) & (feature != 0))


@compiled
def _insert(table: Keys, keys: Keys) -> None:
    last = len(table) - 1
    for index in range(len(keys)):
        slot = np.int64(keys[index] >> np.uint64(32)) & last
        while table[slot, 0]:
            slot = (slot + 1) & last
        table[slot, 0], table[slot, 1] = keys[index], index + 1


@compiled
def _look_up(table: Keys, keys: Keys, rows: Rows) -> None:
    last = len(table) - 1
    # With no branch in it, this pass waits for many slots at once. It settles most keys.
    for index in range(len(keys)):
        slot = np.int64(keys[index] >> np.uint64(32)) & last
        is_taken = (table[slot, 0] != 0) & (table[slot, 0] != keys[index])
        rows[index] = np.int32(table[slot, 1]) | -np.int32(is_taken)
    for index in range(len(keys)):
        if rows[index] < 0:
            slot = np.int64(keys[index] >> np.uint64(32)) & last
            while table[slot, 0] and table[slot, 0] != keys[index]:
                slot = (slot + 1) & last
            rows[index] = table[slot, 1]
