"""How far a task agrees with what other people did with the same phrases.

Clinical notes repeat themselves, so two people who never share a note still judge many of the
same phrases. That is evidence of skill which costs nothing.
"""

from dataclasses import dataclass

import numpy as np

from cqaal.quality.arrays import Floats, Integers, ratio, totals

TRUSTED = -1
_IN_DOUBT = 0.1  # the evidence from a phrase that the others do not mark, or not always
_PEER = 0.25  # the best annotator's vote, where a trusted answer's is 1


@dataclass(frozen=True, slots=True)
class Votes:
    """One row for each time that a voter met a phrase which somebody has marked with a label."""

    item: Integers  # the phrase together with that label
    label: Integers
    voter: Integers  # a person, or TRUSTED
    task: Integers  # meaningless for TRUSTED
    marked: Floats  # 1 if the voter marked it so, else 0


class Agreement:
    """Compares each vote with the consensus of all the other voters."""

    def __init__(self, votes: Votes, people: int, notes: Integers, labels: int) -> None:
        """`notes` has each task's."""
        self._votes = votes
        self._shape = len(notes), labels
        _, note, copies = np.unique(notes, return_inverse=True, return_counts=True)
        self._same_note = np.append(copies[note] > 1, False)[votes.task]
        voter = np.where(votes.voter == TRUSTED, people, votes.voter)
        pairs, self._pair, repeats = np.unique(
            votes.item * (people + 1) + voter, return_inverse=True, return_counts=True
        )
        self._item, self._voter = np.divmod(pairs, people + 1)
        self._share = np.bincount(self._pair, votes.marked, len(pairs)) / repeats
        self._novelty = repeats**-0.5  # a habit shown ten times is not ten pieces of evidence

    def counts(self, skill: Floats, say: Floats) -> tuple[Floats, Floats]:
        """Twice the entities agreed on, and those marked by either side: both (tasks, labels).

        Their ratio is an F1. Agreement is about the product of the two sides' skills, so it is
        divided by that of the others, who count by their `say`, from 0 to 1.
        """
        weight = np.append(say * (skill / skill.max(initial=0)) ** 4 * _PEER, 1.0)[self._voter]
        others = self._of_others(weight)
        consensus = ratio(self._of_others(weight * self._share), others)[self._pair]
        their_skill = ratio(self._of_others(weight * np.append(skill, 1)[self._voter]), others, 1)
        evidence = (self._novelty * others / (others + _PEER * weight.max(initial=_PEER)))[
            self._pair
        ]
        # In other notes the context differs, so only a phrase that is always marked says much.
        evidence *= np.where(self._same_note, 1, _IN_DOUBT + (1 - _IN_DOUBT) * consensus**3)
        marked = self._votes.marked
        agreed = 2 * marked * consensus / their_skill.clip(0.3)[self._pair]
        return self._by_task(evidence * agreed), self._by_task(evidence * (marked + consensus))

    def _of_others(self, values: Floats) -> Floats:
        return np.asarray((np.bincount(self._item, values)[self._item] - values).clip(0))

    def _by_task(self, values: Floats) -> Floats:
        tasks, labels = self._shape
        own = self._votes.voter != TRUSTED
        cells = (self._votes.task * labels + self._votes.label)[own]
        return totals(cells, values[own], tasks * labels).reshape(self._shape)
