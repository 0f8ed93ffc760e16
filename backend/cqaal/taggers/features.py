"""Features of tokens as 64-bit keys, and the vocabulary that gives each known key a row."""

from collections.abc import Sequence

import numpy as np

from cqaal.taggers.arrays import Integers, Keys, Rows
from cqaal.taggers.compiled import compiled
from cqaal.taggers.tokenized import MIXER, TokenizedNotes

Template = Sequence[tuple[int, int]]
"""One kind of feature: the token features that it joins, each with the distance of its token."""

UNKNOWN = 0

_ONE, _HALF = np.uint64(1), np.uint64(32)  # the latter in bits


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
        # Open addressing, at most half full. A slot is empty, or has a row above its key's check.
        self._table = np.zeros(2 << len(keys).bit_length(), dtype=np.uint64)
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
def _check_of(key: np.uint64) -> np.uint32:
    """With its slot, this takes an unknown key for a known one less than once in 4 billion."""
    return np.uint32((key * MIXER) >> _HALF)


@compiled
def _insert(table: Keys, keys: Keys) -> None:
    last = np.uint64(len(table) - 1)
    for index in range(len(keys)):
        slot = (keys[index] >> _HALF) & last
        while table[slot]:
            slot = (slot + _ONE) & last
        table[slot] = np.uint64(index + 1) << _HALF | np.uint64(_check_of(keys[index]))


@compiled
def _look_up(table: Keys, keys: Keys, rows: Rows) -> None:
    last, unsettled, count = np.uint64(len(table) - 1), np.empty(len(keys), dtype=np.int64), 0
    # With no branch in it, this pass waits for many slots at once. It settles most keys.
    for index in range(len(keys)):
        entry = table[(keys[index] >> _HALF) & last]
        rows[index], unsettled[count] = entry >> _HALF, index
        count += (entry != 0) & (np.uint32(entry) != _check_of(keys[index]))
    for index in unsettled[:count]:
        slot, check = (keys[index] >> _HALF) & last, _check_of(keys[index])
        while table[slot] and np.uint32(table[slot]) != check:
            slot = (slot + _ONE) & last
        rows[index] = table[slot] >> _HALF


@compiled
def number_distinct(rows: Rows, kinds: Rows, firsts: Rows) -> int:
    """Give equal rows one number in `kinds`, and list the first of each. Returns how many."""
    size = 2
    while size < 2 * len(rows):
        size *= 2
    slots, count = np.full(size, -1, dtype=np.int32), 0
    for token in range(len(rows)):
        key = np.uint64(0)
        for column in range(rows.shape[1]):
            key = (key + np.uint64(rows[token, column])) * MIXER
        slot = np.int64(key >> np.uint64(32)) & (size - 1)
        while slots[slot] >= 0 and not _are_equal(rows, firsts[slots[slot]], token):
            slot = (slot + 1) & (size - 1)
        if slots[slot] < 0:
            slots[slot], firsts[count] = count, token
            count += 1
        kinds[token] = slots[slot]
    return count


@compiled
def _are_equal(rows: Rows, one: int, other: int) -> bool:
    are_equal = True
    for column in range(rows.shape[1]):
        are_equal &= rows[one, column] == rows[other, column]
    return are_equal
