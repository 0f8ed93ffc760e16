"""Planning one round."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from cqaal.errors import InputError
from cqaal.planning.assessment import money_spent
from cqaal.planning.candidates import market_of, offer_of
from cqaal.planning.checks import Check, Checks
from cqaal.planning.context import Desk
from cqaal.planning.explanations import explain
from cqaal.planning.jobs import DEFAULT_STRATEGY, Objective, Plan, Policy, Shortfall, Situation
from cqaal.planning.pool_features import Survey, survey_pool
from cqaal.planning.round_budget import Allowance, Choice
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
    situation: Situation,
    team: Team,
    policy: Policy,
    *,
    spend: float | None = None,
    max_jobs: int | None = None,
    learner: Tagger | None = None,
    survey: Survey | None = None,
    top_up: bool = False,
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
    notes = situation.notes
    if not notes or not team.annotators:
        held = {job.note_id for job in situation.queued}
        waiting = sum(not note.is_labelled and note.id not in held for note in notes)
        return Plan((), waiting, Shortfall.NOBODY_SUITS if waiting else Shortfall.POOL)
    survey = (
        survey.of(notes, learner, progress) if survey else survey_pool(notes, learner, progress)
    )
    desk = Desk(situation, team, policy, survey)

    promised = math.fsum(job.estimated_cost for job in situation.queued)
    budget = math.inf if team.budget is None else team.budget - money_spent(notes, team) - promised
    money = min(budget, math.inf if spend is None else spend - promised)
    capacity = [math.inf if p.capacity is None else p.capacity for p in team.annotators]
    allowance = Allowance(
        len(capacity),
        jobs=math.inf if max_jobs is None else max_jobs,
        money=money,
        room=np.array(capacity) - desk.in_queue,
        dealt=_recent_jobs(desk),
        minimum_share=policy.minimum_share,
    )
    all_money = money if team.budget is None else budget
    picks = list(_picks(desk, allowance, all_money, top_up, np.random.default_rng(seed)))
    left = np.setdiff1d(desk.pool, [pick.note for pick in picks])
    return Plan(tuple(explain(desk, picks)), len(left), _shortfall(desk, allowance, left))


def check_policy(policy: Policy) -> None:
    if policy.strategy not in STRATEGIES:
        raise InputError(f"no strategy is called {policy.strategy!r}: use {', '.join(STRATEGIES)}")
    for name in ("quality_floor", "minimum_share", "double_share"):
        if not 0 <= (share := getattr(policy, name)) <= 1:
            raise InputError(f"the {name.replace('_', ' ')} must be from 0 to 1, not {share}")


def _recent_jobs(desk: Desk) -> Floats:
    recent = desk.situation.history[-_SHARE_MEMORY * len(desk.names) :]
    finished = Counter(work.annotator for work in recent)
    return desk.in_queue + np.array([finished[name] for name in desk.names], dtype=np.float64)


def _picks(
    desk: Desk, allowance: Allowance, all_money: float, top_up: bool, rng: np.random.Generator
) -> Iterator[Choice | Check]:
    """The round's jobs in order, each charged to the allowance as it is drawn."""
    policy = desk.policy
    checks = Checks(desk, allowance)
    yield from checks.requested()
    if policy.strategy == DEFAULT_STRATEGY:
        # What is learned about people pays only if some notes are left to route afterwards.
        last = _can_finish(desk, allowance)
        watchful = not last and (len(desk.names) > 1 or policy.quality_floor > 0)
        if len(desk.pool):
            yield from checks.opening(all_trusted=False, close_calls=watchful)
            yield from checks.second_chances()
            yield from checks.blanks()
        corpus_money = None
        if policy.objective is Objective.CORPUS:
            unseen = desk.situation.unseen
            share = len(desk.pool) / (len(desk.pool) + unseen) if unseen and len(desk.pool) else 1
            corpus_money = share * (all_money - allowance.spent)
        roomy = not last and len(desk.pool) >= _NOTES_PER_TRIAL * (~desk.tested).sum()
        trials = roomy or top_up or not desk.tested.any()
        market = market_of(desk, corpus_money, trials=trials, can_wait=top_up)
        choices = choose_by_value(market, allowance, rng)
    else:
        watchful = False
        needs_skill = PUBLISHED[policy.strategy].dealing in (Dealing.QUALITY_PER_COST, Dealing.BEST)
        if len(desk.pool) and (needs_skill or policy.quality_floor > 0):
            yield from checks.opening(all_trusted=True, close_calls=False)
        chosen = choose(policy.strategy, offer_of(desk, rng), allowance, rng)
        choices = (choice._replace(note=int(desk.pool[choice.note])) for choice in chosen)
    yield from checks.doubles()
    for choice in choices:
        yield choice
        yield from checks.after_label(choice.note, choice.person, spot_checks=watchful)


def _can_finish(desk: Desk, allowance: Allowance) -> bool:
    """Whether this round could hand out the whole pool at the team's usual price."""
    if len(desk.pool) + desk.situation.unseen > min(allowance.jobs, allowance.room.clip(0).sum()):
        return False
    return float(np.median(desk.cost(desk.pool).sum(axis=0))) <= allowance.money * (1 + 1e-6)


def _shortfall(desk: Desk, allowance: Allowance, left: Integers) -> Shortfall:
    if not len(left):
        return Shortfall.POOL
    if allowance.jobs < 1:
        return Shortfall.ROUND_SIZE
    if not allowance.is_open:
        return Shortfall.CAPACITY
    # Judged on the shortest notes, which would be the last to be priced out.
    appraisal = desk.appraise(left[np.argsort(desk.seconds[left])[:500]])
    good = appraisal.allowed
    if desk.policy.strategy == DEFAULT_STRATEGY:
        good = appraisal.as_good_as_the_best() & ~desk.idle
    if not good.any():
        return Shortfall.NOBODY_SUITS
    too_dear = good & (allowance.room >= 1) & ~allowance.able(appraisal.cost)
    if too_dear.any():
        return Shortfall.MONEY
    return Shortfall.CAPACITY if (allowance.room < 1).any() else Shortfall.NOBODY_SUITS
