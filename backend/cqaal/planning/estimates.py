"""What is expected of each person on each note, and what such labels are worth."""

from dataclasses import dataclass

import numpy as np

from cqaal.quality.arrays import Flags, Floats

# Labels are worth their F1 to this power: 1.5 points more are worth twice the price.
QUALITY_EXPONENT = 45.0
_AS_GOOD = 0.03  # in F1


@dataclass(frozen=True, slots=True)
class Estimates:
    """What is expected of each person on some notes: (notes, people) unless noted."""

    quality: Floats
    spread: Floats
    cost: Floats
    allowed: Flags
    rubber_stamps: Flags  # (people,): they hand back what they are shown, which teaches nothing
    ease: Floats  # (notes,): the part of `quality` that is the same for everyone

    @property
    def own_part(self) -> Floats:
        """The quality with the note's ease left out, since a hard note is no worse a buy."""
        return np.asarray(self.quality - self.ease[:, None]).clip(0.01, 1)

    def as_good_as_the_best(self) -> Flags:
        """Who may be as accurate as the best person allowed on each note."""
        willing = self.allowed & ~self.rubber_stamps
        best = np.where(willing, self.quality, 0).max(axis=1, keepdims=True)
        return np.asarray(willing & (self.quality + self.spread >= best - _AS_GOOD))
