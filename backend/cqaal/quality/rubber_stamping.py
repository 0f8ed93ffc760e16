"""Telling who only presses Submit from who was shown nothing to correct."""

import numpy as np
from scipy.special import betaln, expit, logit

from cqaal.quality.arrays import Flags, Floats, Integers

_PRIOR = 0.03
_STAMPER_S_EDITS = 0.02  # how often such a person changes anything
_CAREFUL_FIXES = 0.8  # how often anyone else changes a pre-annotation that is known to be wrong
_BORROWED = 6  # the most tasks' worth of the others' habits that a careful person is held to


def rubber_stamping_probability(
    people: int, person: Integers, edited: Flags, was_wrong: Flags
) -> Floats:
    """(people,): the probability that each accepts whatever they are shown.

    Takes recent tasks: whether each differs from its pre-annotation, and whether a trusted answer
    shows that this was wrong. Elsewhere a good model may leave nothing to edit, so a person is
    only compared with how often the others edit.
    """

    def count(flags: Flags) -> Floats:
        return np.bincount(person[flags], minlength=people).astype(float)

    edits, passes = count(edited & ~was_wrong), count(~edited & ~was_wrong)
    fixes, lapses = count(edited & was_wrong), count(~edited & was_wrong)
    their_edits, their_passes = edits.sum() - edits, passes.sum() - passes
    scale = _BORROWED / np.maximum(their_edits + their_passes, _BORROWED)
    edit_odds, pass_odds = 0.5 + scale * their_edits, 1 + scale * their_passes
    careful = betaln(edit_odds + edits, pass_odds + passes) - betaln(edit_odds, pass_odds)
    careful += fixes * np.log(_CAREFUL_FIXES) + lapses * np.log1p(-_CAREFUL_FIXES)
    rubber_stamps = (edits + fixes) * np.log(_STAMPER_S_EDITS) + (passes + lapses) * np.log1p(
        -_STAMPER_S_EDITS
    )
    return np.asarray(expit(logit(_PRIOR) + rubber_stamps - careful))
