"""The paper's rule and its rivals: each scores every pair of a note and a person."""

import heapq
from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import cast

import numpy as np

from cqaal.messages import N_
from cqaal.planning import paper
from cqaal.planning.checks import Check
from cqaal.planning.context import PlanningContext
from cqaal.planning.jobs import Reason
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import Choice, RoundBudget
from cqaal.planning.strategies import strategy_named
from cqaal.planning.strategies.interface import Round, Strategy
from cqaal.quality.arrays import Flags, Floats, Integers

_AT_ONCE = 2000
_VARIED = 200


@dataclass(frozen=True, slots=True)
class Candidates:
    """All that a baseline knows of the pool and the team."""

    uncertainty: Uncertainty
    price: Floats  # (people,): the paper's cost, the same for every note
    skill: Floats  # (people,): overall F1, which names the best labeller
    quality: Floats | None = None  # (notes, people), by `paper.quality`; equal if missing
    cost: Floats | None = None  # (notes, people): what is charged, if not `price`
    allowed: Flags | None = None  # (notes, people)
    merit: Floats | None = None  # (notes,): ranks in place of the measure, with no learner yet


@dataclass
class Baseline(Strategy):
    """Ranks notes by a `measure`, or without one at random. A subclass says who gets them."""

    title: str
    measure: Callable[[Uncertainty], Floats] | None = None
    why_note: Reason = Reason.UNSURE
    needs_skill = False

    def plan(self, round_: Round) -> Iterator[Choice | Check]:
        context = round_.context
        if len(context.pool) and (self.needs_skill or context.policy.quality_floor > 0):
            yield from round_.checks.opening(all_trusted=True)
        chosen = self.choose(self._candidates(context, round_.rng), round_.budget, round_.rng)
        choices = (choice._replace(note=int(context.pool[choice.note])) for choice in chosen)
        yield from round_.with_checks(choices)

    def priorities(self, uncertainty: Uncertainty, chance: Floats) -> Floats:
        return self.measure(uncertainty) if self.measure else chance

    def choose(
        self, candidates: Candidates, budget: RoundBudget, rng: np.random.Generator
    ) -> Iterator[Choice]:
        """The best pairs first, each note at most once.

        Equal scores go to the more informative note, then the cheaper person, and then by chance.
        """
        shape = len(candidates.uncertainty.entropy), len(candidates.price)
        chance = rng.random(shape[0])
        merit = self.priorities(candidates.uncertainty, chance)
        if self.measure and candidates.merit is not None:
            merit = candidates.merit
        cost = np.broadcast_to(
            candidates.price if candidates.cost is None else candidates.cost, shape
        )
        allowed = np.ones(shape, dtype=bool) if candidates.allowed is None else candidates.allowed
        scores = np.where(allowed, self._scores(merit, candidates, allowed), -np.inf)

        best = np.where(budget.able(cost), scores, -np.inf).max(axis=1, initial=-np.inf)
        live = np.flatnonzero(best > -np.inf)
        keys = (-best[live], -merit[live], chance[live], live)
        heap = list(zip(*(key.tolist() for key in keys), strict=True))
        heapq.heapify(heap)
        cheapest = cost.min(axis=0, initial=np.inf)
        while heap and budget.able(cheapest).any():
            promised, *ties, note = heapq.heappop(heap)
            able = allowed[note] & budget.able(cost[note])
            row = np.where(able, scores[note], -np.inf)
            top = float(row.max())
            if top == -np.inf:
                continue
            if top < -promised:  # its best person is full by now, so it takes its new place in line
                heapq.heappush(heap, (-top, *ties, note))
                continue
            rivals = np.flatnonzero(row == top)
            exception: Reason | None = Reason.MINIMUM_SHARE
            if (person := budget.owed(able)) is None:
                order = budget.assigned if self.why_person is Reason.IN_TURN else candidates.price
                person = int(rivals[order[rivals].argmin()])
                exception = None if top == scores[note].max() else Reason.NEXT_BEST
            budget.charge(person, cost[note, person])
            shown = scores[note].clip(0)
            yield Choice(
                note, person, shown[person], len(rivals) > 1, merit[note], shown, exception
            )

    @abstractmethod
    def _scores(self, merit: Floats, candidates: Candidates, allowed: Flags) -> Floats:
        """(notes, people), and minus infinity for a pair that is never taken."""

    def _candidates(self, context: PlanningContext, rng: np.random.Generator) -> Candidates:
        pool = context.pool
        allowed = context.open_to(pool)
        if context.policy.quality_floor:
            allowed = np.concatenate([context.estimate(block).allowed for block in _blocks(pool)])
        return Candidates(
            context.features.uncertainty.take(pool),
            context.price,
            context.skill.mean,
            _paper_quality(context) if self.why_person is Reason.BEST_RECORD else None,
            context.cost(pool),
            allowed,
            _variety(context, rng) if context.features.labels is None else None,
        )


class QualityPerCost(Baseline):
    why_person, needs_skill = Reason.BEST_RECORD, True

    def _scores(self, merit: Floats, candidates: Candidates, allowed: Flags) -> Floats:
        quality = np.ones(allowed.shape) if candidates.quality is None else candidates.quality
        return paper.effectiveness(merit, quality, candidates.price)


class MostAccurate(Baseline):
    why_person, needs_skill = Reason.MOST_ACCURATE, True

    def _scores(self, merit: Floats, candidates: Candidates, allowed: Flags) -> Floats:
        return _only_the_highest(candidates.skill, merit, allowed)


class Cheapest(Baseline):
    why_person = Reason.CHEAPEST

    def _scores(self, merit: Floats, candidates: Candidates, allowed: Flags) -> Floats:
        return _only_the_highest(-candidates.price, merit, allowed)


class InTurn(Baseline):
    why_person = Reason.IN_TURN

    def _scores(self, merit: Floats, candidates: Candidates, allowed: Flags) -> Floats:
        return merit[:, None]


_INFORMATIVE = attrgetter("informativeness")
CQAAL = QualityPerCost(N_("cqaal: the paper's rule"), _INFORMATIVE)
CEAL = QualityPerCost(N_("ceal: the paper's nearest rival"), attrgetter("least_confidence"))
AQ = MostAccurate(N_("aq: uncertain notes, best annotator"), _INFORMATIVE)
RQ = MostAccurate(N_("rq: random notes, best annotator"), why_note=Reason.RANDOM)
AC = Cheapest(N_("ac: uncertain notes, cheapest annotator"), _INFORMATIVE)
RC = Cheapest(N_("rc: random notes, cheapest annotator"), why_note=Reason.RANDOM)
UNCERTAIN = InTurn(N_("Uncertain notes, in turn"), attrgetter("entropy"))
CERTAIN = InTurn(N_("Certain notes, in turn"), lambda each: 1 - each.entropy, Reason.SURE)
RANDOM = InTurn(N_("Random notes, in turn"), why_note=Reason.RANDOM)


def _only_the_highest(standing: Floats, merit: Floats, allowed: Flags) -> Floats:
    standing = np.where(allowed, standing, -np.inf)
    is_highest = standing == standing.max(axis=1, keepdims=True, initial=-np.inf)
    return np.where(is_highest, merit[:, None], -np.inf)


def _blocks(notes: Integers) -> list[Integers]:
    return np.array_split(notes, len(notes) // _AT_ONCE + 1)


def _paper_quality(context: PlanningContext) -> Floats | None:
    """Over the trusted notes that somebody has labelled, if any."""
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
    blocks = _blocks(context.pool)
    return np.concatenate([paper.quality(vectors(block), anchors, exact) for block in blocks])


def _variety(context: PlanningContext, rng: np.random.Generator) -> Floats:
    """(pool,): falling along a varied order, to rank by until there is a learner."""
    order = context.coverage().varied_order(rng.permutation(context.pool)[:_AT_ONCE], _VARIED)
    merit = np.full(len(context.notes), 1 / (_VARIED + 1))
    merit[order] = 1 / np.arange(1, len(order) + 1)
    return merit[context.pool]


def select(
    name: str, candidates: Candidates, budget: RoundBudget, rng: np.random.Generator
) -> list[Choice]:
    """For the papers' experiments, which have arrays and no project."""
    return list(cast(Baseline, strategy_named(name)).choose(candidates, budget, rng))
