"""What a note would teach about the pool, given what is labelled or on its way."""

from collections.abc import Sequence

import numpy as np

from cqaal.routing.arrays import Floats, Integers, ratio
from cqaal.routing.phrases import Phrases

# A phrase that the batch holds is worth next to nothing, yet enough to order a second pass.
_REPEAT = 1e-3
OWN_VOTE, OTHERS_VOTE = 2.0, 0.4  # how much a labelled note counts, to its author and to the rest
_OPENING = 50  # the phrases that could be read in the time it takes to open a note


class Coverage:
    """A note's gain is the doubt about its phrases, each weighted by how many notes share it.

    A phrase weighs less for every labelled note that holds it, in proportion to the `trust` in
    that note's labels, and drops out once the batch or a queue holds it.
    """

    def __init__(
        self, phrases: Phrases, labelled: Integers, trust: Floats, queued: Integers
    ) -> None:
        self.phrases = phrases
        self._trust = np.zeros(phrases.matrix.shape[0])
        self._trust[labelled] = trust
        self._votes = phrases.count(labelled, trust)
        weights = phrases.frequency / (1 + self._votes)
        repeats = phrases.count(queued, np.ones(len(queued)))
        held = np.flatnonzero(repeats)
        weights[held] *= _REPEAT ** repeats[held]
        self.weights = weights.astype(np.float32)

    def gains(self) -> Floats:
        """(notes,)"""
        return np.asarray(self.phrases.matrix @ self.weights)

    def freshness(self, notes: Integers, labelled_by: Sequence[Integers]) -> Floats:
        """(notes, people): the factor on a note's gain, for the person who would label it.

        People repeat their own habits, so a phrase gains more from somebody who has not met it.
        """
        rows = self.phrases.matrix[notes]
        held = np.unique(rows.indices)
        rows, weights, votes = rows[:, held], self.weights[held], self._votes[held]
        factors = []
        for own_notes in labelled_by:
            own = self.phrases.count(own_notes, self._trust[own_notes])[held]
            factors.append((1 + votes) / (1 + OWN_VOTE * own + OTHERS_VOTE * (votes - own)))
        gains = rows @ (weights * np.array(factors)).T
        return ratio(gains, (rows @ weights)[:, None], 1)

    def cover(self, note: int) -> None:
        held = self.phrases.of(note)
        # The floor keeps the arithmetic out of the slow, subnormal range.
        self.weights[held] = np.maximum(self.weights[held] * _REPEAT, 1e-20)

    def varied_order(self, notes: Integers, count: int) -> Integers:
        """The first `count` of these notes, when each adds the most for its length."""
        rows = self.phrases.matrix[notes]
        sizes = np.diff(rows.indptr) + _OPENING
        order: list[int] = []
        for _ in range(min(count, len(notes))):
            gains = rows @ self.weights / sizes
            gains[order] = -1
            order.append(int(gains.argmax()))
            self.cover(int(notes[order[-1]]))
        return notes[order]
