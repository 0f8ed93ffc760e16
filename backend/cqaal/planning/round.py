"""Planning one round."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from cqaal.errors import InputError
from cqaal.planning.assessment import money_spent
from cqaal.planning.candidates import market_of, offer_of
from cqaal.planning.checks import Check, Checks
from cqaal.planning.context import PlanningContext
from cqaal.planning.explanations import explain
from cqaal.planning.jobs import DEFAULT_STRATEGY, Objective, Plan, PlanningInput, Policy, WaitReason
from cqaal.planning.pool_features import PoolFeatures, extract_features
from cqaal.planning.round_budget import Choice, RoundBudget
from cqaal.planning.strategies.baselines import PUBLISHED, Dealing, choose
from cqaal.planning.strategies.value import choose_by_value
from cqaal.planning.team import Team
from cqaal.progress import Progress, unwatched
from cqaal.quality.arrays import Floats, Integers
from cqaal.taggers.interface import Tagger

STRATEGIES = (DEFAULT_STRATEGY, *PUBLISHED)
_NOTES_PER_TRIAL = 20  # the pool that makes it worth trying out one more newcomer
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
    the team's budget, and within each capacity. `survey` saves reading the notes again, if this
    learner made it. `top_up` says that the capacities are only the lengths of short queues, so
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
    all_money = money if team.budget is None else unspent
    picks = list(_picks(context, budget, all_money, short_queues, np.random.default_rng(seed)))
    left = np.setdiff1d(context.pool, [pick.note for pick in picks])
    return Plan(tuple(explain(context, picks)), len(left), _wait_reason(context, budget, left))


def check_policy(policy: Policy) -> None:
    if policy.strategy not in STRATEGIES:
        raise InputError(f"no strategy is called {policy.strategy!r}: use {', '.join(STRATEGIES)}")
    for name in ("quality_floor", "minimum_share", "double_share"):
        if not 0 <= (share := getattr(policy, name)) <= 1:
            raise InputError(f"the {name.replace('_', ' ')} must be from 0 to 1, not {share}")


def _recent_jobs(context: PlanningContext) -> Floats:
    recent = context.inputs.history[-_SHARE_MEMORY * len(context.names) :]
    finished = Counter(work.annotator for work in recent)
    return context.in_queue + np.array([finished[name] for name in context.names], dtype=np.float64)


def _picks(
    context: PlanningContext,
    budget: RoundBudget,
    all_money: float,
    short_queues: bool,
    rng: np.random.Generator,
) -> Iterator[Choice | Check]:
    """The round's jobs in order, each charged to the allowance as it is drawn."""
    policy = context.policy
    checks = Checks(context, budget)
    yield from checks.requested()
    if policy.strategy == DEFAULT_STRATEGY:
        # What is learned about people pays only if some notes are left to route afterwards.
        last = _can_finish(context, budget)
        watchful = not last and (len(context.names) > 1 or policy.quality_floor > 0)
        if len(context.pool):
            yield from checks.opening(all_trusted=False, close_calls=watchful)
            yield from checks.second_chances()
            yield from checks.blanks()
        corpus_money = None
        if policy.objective is Objective.CORPUS:
            unseen = context.inputs.unseen
            share = (
                len(context.pool) / (len(context.pool) + unseen)
                if unseen and len(context.pool)
                else 1
            )
            corpus_money = share * (all_money - budget.spent)
        roomy = not last and len(context.pool) >= _NOTES_PER_TRIAL * (~context.tested).sum()
        trials = roomy or short_queues or not context.tested.any()
        market = market_of(context, corpus_money, trials=trials, can_wait=short_queues)
        choices = choose_by_value(market, budget, rng)
    else:
        watchful = False
        needs_skill = PUBLISHED[policy.strategy].dealing in (Dealing.QUALITY_PER_COST, Dealing.BEST)
        if len(context.pool) and (needs_skill or policy.quality_floor > 0):
            yield from checks.opening(all_trusted=True, close_calls=False)
        chosen = choose(policy.strategy, offer_of(context, rng), budget, rng)
        choices = (choice._replace(note=int(context.pool[choice.note])) for choice in chosen)
    yield from checks.doubles()
    for choice in choices:
        yield choice
        yield from checks.after_label(choice.note, choice.person, spot_checks=watchful)


def _can_finish(context: PlanningContext, budget: RoundBudget) -> bool:
    """Whether this round could hand out the whole pool at the team's usual price."""
    if len(context.pool) + context.inputs.unseen > min(
        budget.jobs, budget.free_slots.clip(0).sum()
    ):
        return False
    return float(np.median(context.cost(context.pool).sum(axis=0))) <= budget.money * (1 + 1e-6)


def _wait_reason(context: PlanningContext, budget: RoundBudget, left: Integers) -> WaitReason:
    if not len(left):
        return WaitReason.POOL
    if budget.jobs < 1:
        return WaitReason.ROUND_SIZE
    if not budget.is_open:
        return WaitReason.CAPACITY
    # Judged on the shortest notes, which would be the last to be priced out.
    estimates = context.estimate(left[np.argsort(context.seconds[left])[:500]])
    good = estimates.allowed
    if context.policy.strategy == DEFAULT_STRATEGY:
        good = estimates.as_good_as_the_best() & ~context.rubber_stamps
    if not good.any():
        return WaitReason.NOBODY_SUITS
    too_dear = good & (budget.free_slots >= 1) & ~budget.able(estimates.cost)
    if too_dear.any():
        return WaitReason.MONEY
    return WaitReason.CAPACITY if (budget.free_slots < 1).any() else WaitReason.NOBODY_SUITS
