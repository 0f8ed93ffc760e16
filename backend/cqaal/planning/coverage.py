"""What a note would teach about the pool, given what is labelled or on its way."""

import numpy as np

from cqaal.planning.phrases import Phrases
from cqaal.quality.arrays import Floats, Integers

# What a phrase keeps of its worth each time that the batch takes it in. A second reading may catch
# a fault in the first. Any more are worth next to nothing, yet enough to order a later pass.
_SECOND_READING, _LATER_READING = 0.3, 1e-3
_LEAST_WEIGHT = 1e-20  # keeps the arithmetic out of the slow, subnormal range
_OPENING = 50  # the phrases that could be read in the time it takes to open a note


class Coverage:
    """A note's gain is the uncertainty about its phrases, each weighted by how many notes share it.

    A phrase weighs less for every labelled note that holds it, in proportion to the `trust` in
    that note's labels, and drops out once the batch or the queues hold it twice.
    """

    def __init__(
        self, phrases: Phrases, labelled: Integers, trust: Floats, queued: Integers
    ) -> None:
        self.phrases = phrases
        weights = phrases.frequency / (1 + phrases.count(labelled, trust))
        repeats = phrases.count(queued, np.ones(len(queued)))
        self._held = repeats > 0
        weights[self._held] *= _SECOND_READING * _LATER_READING ** (repeats[self._held] - 1)
        self.weights = weights.astype(np.float32)

    def gains(self) -> Floats:
        """(notes,)"""
        return np.asarray(self.phrases.matrix @ self.weights)

    def cover(self, note: int, *, read_twice: bool = True) -> None:
        phrases = self.phrases.of(note)
        kept = np.where(~self._held[phrases] & read_twice, _SECOND_READING, _LATER_READING)
        self.weights[phrases] = np.maximum(self.weights[phrases] * kept, _LEAST_WEIGHT)
        self._held[phrases] = True

    def varied_order(self, notes: Integers, count: int) -> Integers:
        """The first `count` of these notes, when each adds the most that is new for its length."""
        rows = self.phrases.matrix[notes]
        sizes = np.diff(rows.indptr) + _OPENING
        order: list[int] = []
        for _ in range(min(count, len(notes))):
            gains = rows @ self.weights / sizes
            gains[order] = -1
            order.append(int(gains.argmax()))
            self.cover(int(notes[order[-1]]), read_twice=False)
        return notes[order]
