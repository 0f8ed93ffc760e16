"""Who is at odds with the others on which phrase.

A habit recurs wherever its phrase does. A tagger learns it from whoever labels most of the notes
that hold the phrase, so those notes are better given to someone else.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

from cqaal.routing.agreement import TRUSTED
from cqaal.routing.arrays import Floats, Integers, totals
from cqaal.routing.phrases import BUCKETS, runs_of

_PHRASES_PER_FAULT = 5.5
_USUAL_DISSENT = 0.05  # expected of someone who has not met the phrase
_SLIP = 0.3  # the chance that what someone did once is not their habit
_SKILLS = (0.55, 0.97)  # everyone has some say, and nobody as much as a trusted answer
_TRUSTED_ODDS = 64.0


@dataclass(frozen=True, slots=True)
class Readings:
    """Labelled texts laid end to end."""

    codes: Integers  # (tokens,)
    tags: Integers  # (tokens,): 0 outside entities
    sizes: Integers  # (texts,): the tokens of each
    voter: Integers  # (texts,): a person, or TRUSTED


def habitual_faults(readings: Readings, skill: Floats) -> sparse.csr_array:
    """(BUCKETS, people): the faults to expect wherever a phrase occurs, beyond the usual ones.

    Each person has one say on how a phrase is tagged, however often they have met it.
    """
    say = np.append(logit(skill.clip(*_SKILLS)), np.log(_TRUSTED_ODDS))
    hashes, taggings, voter = _marked_phrases(readings)
    voter = np.where(voter == TRUSTED, len(skill), voter)
    distinct, phrase = np.unique(hashes, return_inverse=True)
    pairs, pair, met = np.unique(phrase * len(say) + voter, return_inverse=True, return_counts=True)
    votes = say[voter] * ((1 - _SLIP**met) / met)[pair]
    dissent = totals(pair, 1 - _belief(phrase, taggings, votes), len(pairs)) / met

    about, holder = np.divmod(pairs, len(say))
    compared = np.bincount(about)[about] > 1
    faults = (dissent - _USUAL_DISSENT * compared) / _PHRASES_PER_FAULT
    buckets = (distinct[about] % np.uint64(BUCKETS)).astype(int)
    return sparse.csr_array((faults, (buckets, holder)), shape=(BUCKETS, len(say)))[:, :-1]


def _marked_phrases(readings: Readings) -> tuple[Integers, Integers, Integers]:
    """Wherever a phrase occurs that anyone has marked in: its hash, its tags' hash, the voter."""
    starts, hashes = runs_of(readings.codes, readings.sizes)
    _, taggings = runs_of(readings.tags, readings.sizes)
    _, blank = runs_of(np.zeros_like(readings.tags), readings.sizes)
    marked = np.isin(hashes, hashes[taggings != blank])
    voter = np.repeat(readings.voter, readings.sizes)[starts]
    return hashes[marked], taggings[marked], voter[marked]


def _belief(phrase: Integers, taggings: Integers, votes: Floats) -> Floats:
    """For each occurrence, the chance that it is tagged right. Votes are log odds."""
    kinds, kind = np.unique(taggings, return_inverse=True)
    options, option = np.unique(phrase * len(kinds) + kind, return_inverse=True)
    support = totals(option, votes, len(options))
    total = np.full(len(options), -np.inf)
    np.logaddexp.at(total, options // len(kinds), support)
    return np.asarray(np.exp(support[option] - total[phrase]))
