"""The F1 that more labelling should reach: errors fall as a power of the time spent."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from cqaal.corpus import Document, Spans, score_spans, split_by_group
from cqaal.planning.assessment import Prices
from cqaal.planning.forecast import LEVEL
from cqaal.planning.jobs import PlanningInput
from cqaal.quality.aggregation import training_examples
from cqaal.taggers import NGRAM_MODEL, train

FEWEST_NOTES = 9  # with entities, to score on
# As measured in simulation. A few labelled notes say too little about their own curve.
_POWER, _POWER_SPREAD = 0.33, 0.1
_LUCK = 0.15  # in which labels are bought, as a spread of the errors' logarithm
_LEAST_ERRORS = 0.5  # points of F1: a perfect score on a few notes proves no more
_FOLDS = 3
_RESAMPLES = 500


@dataclass(frozen=True, slots=True)
class ExpectedF1:
    """In percent, of the quick n-gram tagger. `low` to `high` is a `LEVEL` interval."""

    now: float
    then: float
    low: float
    high: float
    scored_notes: int
    on_evaluation: bool  # else cross-validated


def expected_f1(
    done: PlanningInput, evaluation: Sequence[Document], hours: float
) -> ExpectedF1 | None:
    """After so many more hours of labelling. `None` while too little is labelled to say."""
    cut = {note.parent for note in done.notes if note.is_labelled}
    labelled = [note for note in done.notes if note.is_labelled and note.id not in cut]
    if not labelled:
        return None
    examples = dict(
        zip((note.id for note in labelled), training_examples(labelled, done.history), strict=True)
    )
    scored = [note for note in evaluation if note.spans is not None]
    on_evaluation = _count(scored) >= FEWEST_NOTES
    if on_evaluation:
        folds = [scored]
    else:
        # Bought notes were picked for being hard, so trusted ones are the fairer sample.
        trusted = [note for note in labelled if note.spans is not None]
        answered = [n.with_answer(examples[n.id].findings) for n in labelled]
        scored = trusted if _count(trusted) >= FEWEST_NOTES else answered
        folds = split_by_group(scored, [1] * _FOLDS)
    if _count(scored) < FEWEST_NOTES or not all(folds):
        return None
    prices = Prices(done)
    seconds = {note.id: prices.seconds(note.text) for note in labelled}
    found: list[Spans] = []
    learned = 0.0  # the seconds of labelling that a fold's tagger has, on average
    for fold in folds:
        if not (others := _unrelated(labelled, fold)):
            return None
        tagger = train([examples[note.id] for note in others], NGRAM_MODEL)
        found += tagger.tag([note.text for note in fold])
        learned += sum(seconds[note.id] for note in others) / len(folds)
    scored = [note for fold in folds for note in fold]
    now = score_spans((note.spans or () for note in scored), found).overall.f1
    growth = math.log((sum(seconds.values()) + 3600 * hours) / learned)
    spread = math.hypot(_sampling_spread(scored, found), _POWER_SPREAD * growth, _LUCK)
    margin = NormalDist().inv_cdf((1 + LEVEL) / 2) * spread
    errors = max(100 - now, _LEAST_ERRORS) * np.exp(
        np.array([0, margin, -margin]) - _POWER * growth
    )
    then, low, high = (100 - errors).clip(0).tolist()
    return ExpectedF1(now, then, low, high, _count(scored), on_evaluation)


def _source(note: Document) -> str:
    return note.parent or note.id


def _count(notes: Sequence[Document]) -> int:
    return len({_source(note) for note in notes if note.spans})


def _unrelated(notes: Sequence[Document], fold: Sequence[Document]) -> list[Document]:
    sources, groups = set(map(_source, fold)), {note.group for note in fold} - {None}
    return [note for note in notes if _source(note) not in sources and note.group not in groups]


def _sampling_spread(notes: Sequence[Document], found: Sequence[Spans]) -> float:
    """Of the logarithm of the errors, by a bootstrap over whole notes."""
    counts: dict[str, list[int]] = {}
    for note, spans in zip(notes, found, strict=True):
        own, true = counts.setdefault(_source(note), [0, 0]), set(note.spans or ())
        own[0] += 2 * len(true.intersection(spans))
        own[1] += len(true) + len(spans)
    table = np.array([*counts.values()])
    right, marked = np.random.default_rng(0).choice(table, (_RESAMPLES, len(table))).sum(axis=1).T
    return float(np.log((marked - right + 1) / (marked + 1)).std())
