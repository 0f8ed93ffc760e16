"""What each kind of strategy is shown of a round."""

import math
from collections.abc import Sequence

import numpy as np

from cqaal.planning import paper
from cqaal.planning.context import PlanningContext
from cqaal.planning.coverage import Coverage
from cqaal.planning.strategies.baselines import PUBLISHED, Dealing, Offer
from cqaal.planning.strategies.value import Market
from cqaal.quality.arrays import Floats, Integers

REPAIR_GAP = 0.15  # labels this far below what the best person would give may be bought again
_AT_ONCE = 2000
_VARIED = 200


def market_of(
    context: PlanningContext, corpus_money: float | None, *, trials: bool, can_wait: bool
) -> Market:
    """The pool, and the notes whose only labels are doubtful, for the default strategy."""
    doubtful: list[int] = []
    if corpus_money is None or not len(
        context.pool
    ):  # a corpus needs every note labelled once first
        best = float((context.skill.mean - context.skill.spread).max())
        poor = np.flatnonzero(
            (context.existing > 0) & (context.existing < best - REPAIR_GAP)
        ).tolist()
        doubtful = [n for n in poor if len(context.holders[n]) == len(context.notes[n].annotations)]
    experience = context.of_members(context.history.count(~context.history.checked))
    for note, holders in context.holders.items():
        if not context.notes[note].is_labelled:
            experience[[context.members[name] for name in holders if name in context.members]] += 1
    return Market(
        np.concatenate([context.pool, np.array(doubtful, dtype=int)]),
        context.seconds,
        context.restricted,
        _coverage(context),
        context.estimate,
        np.where(trials & ~context.tested, experience, math.inf),
        corpus_money,
        can_wait,
    )


def offer_of(context: PlanningContext, rng: np.random.Generator) -> Offer:
    """The pool, for a published strategy."""
    pool = context.pool
    blocks = np.array_split(pool, len(pool) // _AT_ONCE + 1)
    allowed = context.open_to(pool)
    if context.policy.quality_floor:
        allowed = np.concatenate([context.estimate(block).allowed for block in blocks])
    quality = None
    if PUBLISHED[context.policy.strategy].dealing is Dealing.QUALITY_PER_COST:
        quality = _paper_quality(context, blocks)
    merit = _variety(context, rng) if context.features.labels is None else None
    uncertainty = context.features.uncertainty.take(pool)
    return Offer(
        uncertainty, context.price, context.skill.mean, quality, context.cost(pool), allowed, merit
    )


def _coverage(context: PlanningContext) -> Coverage:
    labelled = np.flatnonzero(context.existing)
    queued = np.array([note for note in context.holders if not context.existing[note]], dtype=int)
    return Coverage(context.features.phrases, labelled, context.existing[labelled] ** 4, queued)


def _paper_quality(context: PlanningContext, blocks: Sequence[Integers]) -> Floats | None:
    """The paper's quality, over the trusted notes that somebody has labelled, if any."""
    checked = [context.notes[n] for n in context.history.trusted if context.notes[n].annotations]
    if not checked:
        return None
    exact = np.array(
        [
            [
                name in note.annotations and set(note.annotations[name]) == set(note.spans or ())
                for name in context.names
            ]
            for note in checked
        ]
    )
    vectors = context.features.phrases.vectors
    anchors = vectors(np.array([context.index[note.id] for note in checked]))
    return np.concatenate([paper.quality(vectors(block), anchors, exact) for block in blocks])


def _variety(context: PlanningContext, rng: np.random.Generator) -> Floats:
    """(pool,): falling along a varied order, to rank by until a learner has doubts."""
    order = _coverage(context).varied_order(rng.permutation(context.pool)[:_AT_ONCE], _VARIED)
    merit = np.full(len(context.notes), 1 / (_VARIED + 1))
    merit[order] = 1 / np.arange(1, len(order) + 1)
    return merit[context.pool]
