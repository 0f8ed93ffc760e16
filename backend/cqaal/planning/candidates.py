"""What each kind of strategy is shown of a round."""

import math
from collections.abc import Sequence

import numpy as np

from cqaal.planning import paper
from cqaal.planning.context import Desk
from cqaal.planning.coverage import Coverage
from cqaal.planning.strategies.baselines import PUBLISHED, Dealing, Offer
from cqaal.planning.strategies.value import Market
from cqaal.quality.arrays import Floats, Integers

REPAIR_GAP = 0.15  # labels this far below what the best person would give may be bought again
_AT_ONCE = 2000
_VARIED = 200


def market_of(desk: Desk, corpus_money: float | None, *, trials: bool, can_wait: bool) -> Market:
    """The pool, and the notes whose only labels are doubtful, for the default strategy."""
    doubtful: list[int] = []
    if corpus_money is None or not len(desk.pool):  # a corpus needs every note labelled once first
        best = float((desk.skill.mean - desk.skill.spread).max())
        poor = np.flatnonzero((desk.existing > 0) & (desk.existing < best - REPAIR_GAP)).tolist()
        doubtful = [n for n in poor if len(desk.holders[n]) == len(desk.notes[n].annotations)]
    experience = desk.of_members(desk.record.count(~desk.record.checked))
    for note, holders in desk.holders.items():
        if not desk.notes[note].is_labelled:
            experience[[desk.members[name] for name in holders if name in desk.members]] += 1
    return Market(
        np.concatenate([desk.pool, np.array(doubtful, dtype=int)]),
        desk.seconds,
        desk.restricted,
        _coverage(desk),
        desk.appraise,
        np.where(trials & ~desk.tested, experience, math.inf),
        corpus_money,
        can_wait,
    )


def offer_of(desk: Desk, rng: np.random.Generator) -> Offer:
    """The pool, for a published strategy."""
    pool = desk.pool
    blocks = np.array_split(pool, len(pool) // _AT_ONCE + 1)
    allowed = desk.open_to(pool)
    if desk.policy.quality_floor:
        allowed = np.concatenate([desk.appraise(block).allowed for block in blocks])
    quality = None
    if PUBLISHED[desk.policy.strategy].dealing is Dealing.QUALITY_PER_COST:
        quality = _paper_quality(desk, blocks)
    merit = _variety(desk, rng) if desk.survey.labels is None else None
    doubt = desk.survey.doubt.take(pool)
    return Offer(doubt, desk.price, desk.skill.mean, quality, desk.cost(pool), allowed, merit)


def _coverage(desk: Desk) -> Coverage:
    labelled = np.flatnonzero(desk.existing)
    queued = np.array([note for note in desk.holders if not desk.existing[note]], dtype=int)
    return Coverage(desk.survey.phrases, labelled, desk.existing[labelled] ** 4, queued)


def _paper_quality(desk: Desk, blocks: Sequence[Integers]) -> Floats | None:
    """The paper's quality, over the trusted notes that somebody has labelled, if any."""
    checked = [desk.notes[n] for n in desk.record.trusted if desk.notes[n].annotations]
    if not checked:
        return None
    exact = np.array(
        [
            [
                name in note.annotations and set(note.annotations[name]) == set(note.spans or ())
                for name in desk.names
            ]
            for note in checked
        ]
    )
    vectors = desk.survey.phrases.vectors
    anchors = vectors(np.array([desk.index[note.id] for note in checked]))
    return np.concatenate([paper.quality(vectors(block), anchors, exact) for block in blocks])


def _variety(desk: Desk, rng: np.random.Generator) -> Floats:
    """(pool,): falling along a varied order, to rank by until a learner has doubts."""
    order = _coverage(desk).varied_order(rng.permutation(desk.pool)[:_AT_ONCE], _VARIED)
    merit = np.full(len(desk.notes), 1 / (_VARIED + 1))
    merit[order] = 1 / np.arange(1, len(order) + 1)
    return merit[desk.pool]
