"""Keeping short queues filled from a shortlist, as the server and the team simulator both do."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cqaal.planning.jobs import Plan, PlanningInput, Policy
from cqaal.planning.paper import Uncertainty
from cqaal.planning.pool_features import PoolFeatures
from cqaal.planning.round import plan_round
from cqaal.planning.strategies import strategy_named
from cqaal.planning.team import Annotator, Team
from cqaal.taggers.interface import Tagger

SHORTLIST = 2000
_GROWTH_BEFORE_SCORING_AGAIN = 1.5


def room_in_queue(person: Annotator, length: int, held: int) -> int:
    """A queue has room once it is down to half its length."""
    length = length if person.capacity is None else min(length, person.capacity)
    return length - held if held <= length // 2 else 0


def scoring_stage(labelled: int) -> int:
    """It rises when the pool should be ranked again."""
    return int(math.log1p(labelled) / math.log(_GROWTH_BEFORE_SCORING_AGAIN))


def priorities(
    strategy: str, learner: Tagger, texts: Sequence[str], random: np.random.Generator
) -> list[float]:
    """The highest are the shortlist."""
    ranking, chance = strategy_named(strategy), random.random(len(texts))
    if not ranking.uses_the_learner:
        return list(chance.tolist())
    uncertainty = Uncertainty.of_predictions(learner.predict(texts))
    return list(ranking.priorities(uncertainty, chance).tolist())


def top_up(
    inputs: PlanningInput,
    people: Sequence[Annotator],
    policy: Policy,
    *,
    free_slots: Mapping[str, int],
    money: float,
    features: PoolFeatures,
    seed: int,
) -> Plan:
    """`free_slots` and `money` are what the queued work leaves. `features` are these notes'."""
    held = Counter(job.annotator for job in inputs.queued)
    team = Team(tuple(replace(p, capacity=held[p.name] + free_slots[p.name]) for p in people))
    committed = math.fsum(job.estimated_cost for job in inputs.queued)
    spend = None if money == math.inf else max(money + committed, 0.0)
    return plan_round(
        inputs, team, policy, spend=spend, features=features, short_queues=True, seed=seed
    )
