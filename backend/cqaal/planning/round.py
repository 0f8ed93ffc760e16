"""Planning one round."""

import math
from collections import Counter

import numpy as np

from cqaal.errors import InputError
from cqaal.planning.assessment import money_spent
from cqaal.planning.checks import Checks
from cqaal.planning.context import PlanningContext
from cqaal.planning.explanations import explain
from cqaal.planning.jobs import Plan, PlanningInput, Policy, WaitReason
from cqaal.planning.pool_features import PoolFeatures, extract_features
from cqaal.planning.round_budget import RoundBudget
from cqaal.planning.strategies import strategy_named
from cqaal.planning.strategies.interface import Round
from cqaal.planning.team import Team
from cqaal.progress import Progress, unwatched
from cqaal.quality.arrays import Floats, Integers
from cqaal.taggers.interface import Tagger

_SHARE_MEMORY = 20  # finished jobs for each person, over which turns and shares are counted


def plan_round(
    inputs: PlanningInput,
    team: Team,
    policy: Policy,
    *,
    spend: float | None = None,
    max_jobs: int | None = None,
    learner: Tagger | None = None,
    features: PoolFeatures | None = None,
    short_queues: bool = False,
    seed: int = 0,
    progress: Progress = unwatched,
) -> Plan:
    """Decide which notes to hand out next, and to whom.

    Queued and new work together stay within `spend`, within what the annotations have left of
    the team's budget, and within each capacity. `features` saves reading the notes again if this
    learner made it. `short_queues` says that the capacities are only the queues' lengths, so
    a note can wait for the right person.
    """
    check_policy(policy)
    notes = inputs.notes
    if not notes or not team.annotators:
        held = {job.note_id for job in inputs.queued}
        waiting = sum(not note.is_labelled and note.id not in held for note in notes)
        return Plan((), waiting, WaitReason.NOBODY_SUITS if waiting else WaitReason.POOL)
    features = (
        features.of(notes, learner, progress)
        if features
        else extract_features(notes, learner, progress)
    )
    context = PlanningContext(inputs, team, policy, features)

    promised = math.fsum(job.estimated_cost for job in inputs.queued)
    unspent = math.inf if team.budget is None else team.budget - money_spent(notes, team) - promised
    money = min(unspent, math.inf if spend is None else spend - promised)
    capacity = [math.inf if p.capacity is None else p.capacity for p in team.annotators]
    budget = RoundBudget(
        len(capacity),
        jobs=math.inf if max_jobs is None else max_jobs,
        money=money,
        free_slots=np.array(capacity) - context.in_queue,
        assigned=_recent_jobs(context),
        minimum_share=policy.minimum_share,
    )
    strategy, checks = strategy_named(policy.strategy), Checks(context, budget)
    money_in_all = money if team.budget is None else unspent
    round_ = Round(context, budget, checks, np.random.default_rng(seed), money_in_all, short_queues)
    first = [*checks.requested(), *checks.passed_on()]
    context.pool = np.setdiff1d(context.pool, [pick.note for pick in first])
    picks = [*first, *strategy.plan(round_)]
    left = np.setdiff1d(context.pool, [pick.note for pick in picks])
    return Plan(tuple(explain(context, picks)), len(left), _wait_reason(context, budget, left))


def check_policy(policy: Policy) -> None:
    strategy_named(policy.strategy)
    for name in ("quality_floor", "minimum_share", "double_share"):
        if not 0 <= (share := getattr(policy, name)) <= 1:
            raise InputError(f"the {name.replace('_', ' ')} must be from 0 to 1, not {share}")


def _recent_jobs(context: PlanningContext) -> Floats:
    recent = context.inputs.history[-_SHARE_MEMORY * len(context.names) :]
    finished = Counter(work.annotator for work in recent)
    return context.in_queue + np.array([finished[name] for name in context.names], dtype=np.float64)


def _wait_reason(context: PlanningContext, budget: RoundBudget, left: Integers) -> WaitReason:
    if not len(left):
        return WaitReason.POOL
    if budget.jobs < 1:
        return WaitReason.ROUND_SIZE
    if not budget.is_open:
        return WaitReason.CAPACITY
    # Judged on the shortest notes, which would be the last to be priced out.
    estimates = context.estimate(left[np.argsort(context.seconds[left])[:500]])
    good = strategy_named(context.policy.strategy).suitable(estimates)
    if not good.any():
        return WaitReason.NOBODY_SUITS
    too_dear = good & (budget.free_slots >= 1) & ~budget.able(estimates.cost)
    if too_dear.any():
        return WaitReason.MONEY
    return WaitReason.CAPACITY if (budget.free_slots < 1).any() else WaitReason.NOBODY_SUITS
