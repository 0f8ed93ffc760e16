"""The published strategies and their baselines: each scores every pair of a note and a person."""

import heapq
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from cqaal.planning.paper import Uncertainty, effectiveness
from cqaal.planning.round_budget import Choice, Ground, RoundBudget
from cqaal.quality.arrays import Flags, Floats


@dataclass(frozen=True, slots=True)
class Offer:
    """All that a published strategy knows of the pool and the team."""

    uncertainty: Uncertainty
    price: Floats  # (people,): the paper's cost, the same for every note
    skill: Floats  # (people,): overall F1, which names the best labeller
    quality: Floats | None = None  # (notes, people), by `paper.quality`; equal if missing
    cost: Floats | None = None  # (notes, people): what is charged, if not `price`
    allowed: Flags | None = None  # (notes, people)
    merit: Floats | None = None  # (notes,): ranks in place of the doubt, before there is a learner


class Dealing(Enum):
    """Who gets a note."""

    QUALITY_PER_COST = auto()
    BEST = auto()
    CHEAPEST = auto()
    IN_TURN = auto()


@dataclass(frozen=True, slots=True)
class Strategy:
    """A measure to rank the notes by, none for a random order, and a way to deal them."""

    measure: Callable[[Uncertainty], Floats] | None
    dealing: Dealing


PUBLISHED: Mapping[str, Strategy] = {
    "cqaal": Strategy(lambda uncertainty: uncertainty.informativeness, Dealing.QUALITY_PER_COST),
    "ceal": Strategy(lambda uncertainty: uncertainty.least_confidence, Dealing.QUALITY_PER_COST),
    "aq": Strategy(lambda uncertainty: uncertainty.informativeness, Dealing.BEST),
    "rq": Strategy(None, Dealing.BEST),
    "ac": Strategy(lambda uncertainty: uncertainty.informativeness, Dealing.CHEAPEST),
    "rc": Strategy(None, Dealing.CHEAPEST),
    "uncertain": Strategy(lambda uncertainty: uncertainty.entropy, Dealing.IN_TURN),
    "certain": Strategy(lambda uncertainty: 1 - uncertainty.entropy, Dealing.IN_TURN),
    "random": Strategy(None, Dealing.IN_TURN),
}


def select(name: str, offer: Offer, budget: RoundBudget, rng: np.random.Generator) -> list[Choice]:
    """The best pairs under the strategy of this name, each note at most once, the best first."""
    return list(choose(name, offer, budget, rng))


def choose(
    name: str, offer: Offer, budget: RoundBudget, rng: np.random.Generator
) -> Iterator[Choice]:
    """The pairs of `select` one by one, each charged to the allowance before it is yielded.

    Equal scores go to the more informative note, then the cheaper person, and then by chance.
    """
    strategy = PUBLISHED[name]
    shape = len(offer.uncertainty.entropy), len(offer.price)
    chance = rng.random(shape[0])
    merit: Floats = chance
    if strategy.measure is not None:
        merit = strategy.measure(offer.uncertainty) if offer.merit is None else offer.merit
    cost = np.broadcast_to(offer.price if offer.cost is None else offer.cost, shape)
    allowed = np.ones(shape, dtype=bool) if offer.allowed is None else offer.allowed
    scores = _scores(strategy.dealing, merit, offer, allowed)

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
        person, ground = budget.owed(able), Ground.SHARE
        if person is None:
            order = budget.assigned if strategy.dealing is Dealing.IN_TURN else offer.price
            person = int(rivals[order[rivals].argmin()])
            ground = Ground.BEST if top == scores[note].max() else Ground.NEXT_BEST
        budget.charge(person, cost[note, person])
        shown = scores[note].clip(0)
        yield Choice(note, person, shown[person], len(rivals) > 1, merit[note], shown, ground)


def _scores(dealing: Dealing, merit: Floats, offer: Offer, allowed: Flags) -> Floats:
    """(notes, people), and minus infinity for a pair that the strategy never takes."""
    scores = merit[:, None]
    if dealing is Dealing.QUALITY_PER_COST:
        quality = np.ones(allowed.shape) if offer.quality is None else offer.quality
        scores = effectiveness(merit, quality, offer.price)
    elif dealing is not Dealing.IN_TURN:
        standing = np.where(
            allowed, offer.skill if dealing is Dealing.BEST else -offer.price, -np.inf
        )
        allowed = allowed & (standing == standing.max(axis=1, keepdims=True, initial=-np.inf))
    return np.where(allowed, scores, -np.inf)
