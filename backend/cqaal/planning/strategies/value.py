"""The default strategy: the notes that teach most for their cost, to the best value for each."""

import math
from collections.abc import Generator, Iterator

import numpy as np

from cqaal.messages import N_
from cqaal.planning.checks import Check
from cqaal.planning.context import PlanningContext
from cqaal.planning.estimates import QUALITY_EXPONENT, Estimates
from cqaal.planning.jobs import Objective, Reason
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import Choice, RoundBudget
from cqaal.planning.strategies.interface import Round, Strategy
from cqaal.quality.arrays import FREE, Flags, Floats, Integers, ratio

_CORPUS_EXPONENT = 2.0
# A power of a whole note's time: its gain misses what the learner is wrongly sure of.
LENGTH_BONUS = 0.3
_GOOD_BUY = 0.5  # of the best person's worth for the money
_SHORTLIST = 2000
_PICKS_PER_SHORTLIST = 500
_STAMPED_WORTH = 1e-60  # not nothing, or a project with nobody else would stall
_NOTES_PER_TRIAL = 20  # the pool that makes it worth trying out one more newcomer


class Value(Strategy):
    title = N_("Best value for money (recommended)")
    why_note, why_person = Reason.TEACHES, Reason.BEST_VALUE

    def plan(self, round_: Round) -> Iterator[Choice | Check]:
        context, checks = round_.context, round_.checks
        # What is learned about people pays only if some notes are left to route afterwards.
        last = _can_finish(context, round_.budget)
        if len(context.pool):
            yield from checks.opening(all_trusted=False)
            yield from checks.second_chances()
            yield from checks.blanks()
        roomy = not last and len(context.pool) >= _NOTES_PER_TRIAL * (~context.tested).sum()
        trials = bool(roomy or round_.short_queues or not context.tested.any())
        choices = _Selector(round_, trials=trials).choices(round_.rng)
        yield from round_.with_checks(choices)

    def priorities(self, uncertainty: Uncertainty, chance: Floats) -> Floats:
        """A note is weighed against the rest of the pool, so this draws a sample, not just the top:
        in proportion to the uncertainty (Efraimidis and Spirakis, 2006).
        """
        return chance ** (1 / (1 + 100 * uncertainty.informativeness))

    def suitable(self, estimates: Estimates) -> Flags:
        return estimates.as_good_as_the_best()

    def reasons(self, context: PlanningContext, choice: Choice) -> tuple[Reason, Reason]:
        why_note, why_person = super().reasons(context, choice)
        if why_note is self.why_note and context.policy.objective is Objective.CORPUS:
            why_note = Reason.FITS_CORPUS
        is_untested = len(context.names) > 1 and not context.tested[choice.person]
        return why_note, Reason.UNTESTED if is_untested and not choice.exception else why_person


VALUE = Value()


class _Selector:
    def __init__(self, round_: Round, *, trials: bool) -> None:
        self._context = context = round_.context
        self._budget, self._can_wait = round_.budget, round_.short_queues
        self._coverage = context.coverage()
        # An untested person's notes so far, and infinite for the others.
        self._experience = np.where(trials & ~context.tested, _notes_so_far(context), math.inf)
        self._corpus_money: float | None = None  # what the pool may cost, if the corpus is the aim
        if context.policy.objective is Objective.CORPUS:
            seen, unseen = len(context.pool), context.inputs.unseen
            share = seen / (seen + unseen) if seen else 1
            self._corpus_money = share * (round_.money_in_all - self._budget.spent)
        self._money_price = 0.0  # the worth that a unit of money must buy, for the corpus

    def choices(self, rng: np.random.Generator) -> Iterator[Choice]:
        left, spent_before = rng.permutation(self._context.pool), self._budget.spent
        while len(left) and self._budget.is_open:
            shortlist = self._shortlist(left, self._budget.spent - spent_before, rng)
            taken = yield from self._select(shortlist)
            if not taken:  # so no other note that is open to everyone will find a taker either
                left = left[self._context.restricted[left]]
            left = left[~np.isin(left, taken if len(taken) == _PICKS_PER_SHORTLIST else shortlist)]

    def _shortlist(self, left: Integers, spent: float, rng: np.random.Generator) -> Integers:
        """The most promising notes, and as many at random in case those are all alike."""
        if self._corpus_money is not None:
            sample = left[:_SHORTLIST]
            money = self._corpus_money - spent
            self._money_price = _price_of_money(
                self._context.estimate(sample), money * len(sample) / len(left)
            )
        if len(left) <= _SHORTLIST:
            return left
        gains = 1.0 if self._money_price else self._coverage.gains()[left]
        ranked = left[np.argpartition(-gains / self._context.seconds[left], _SHORTLIST // 2)]
        best, rest = np.split(ranked, [_SHORTLIST // 2])
        return np.concatenate([best, rng.choice(rest, _SHORTLIST // 2, replace=False)])

    def _select(self, notes: Integers) -> Generator[Choice, None, list[int]]:
        budget = self._budget
        estimates = self._context.estimate(notes)
        rate, standing = self._terms(notes, estimates)
        phrases = self._coverage.phrases.matrix[notes]
        free = estimates.allowed.copy()
        suits = _good_buys(np.where(free, standing, -np.inf))
        suits |= estimates.as_good_as_the_best() & (not self._can_wait)
        taken: list[int] = []
        while len(taken) < _PICKS_PER_SHORTLIST and budget.is_open:
            liking = np.where(free, standing - self._overuse(), -np.inf)
            affordable = free & budget.able(estimates.cost)
            able, exception = self._takers(affordable, suits | _good_buys(liking))
            if not able.any():
                break
            people = np.where(able, liking, -np.inf).argmax(axis=1)
            gains = np.ones(len(notes)) if self._money_price else phrases @ self._coverage.weights
            scores = gains * rate[np.arange(len(notes)), people]
            row = int(np.where(able.any(axis=1), scores, -1).argmax())
            note, person = int(notes[row]), int(people[row])
            if exception is None and person != liking[row].argmax():
                exception = Reason.NEXT_BEST
            free[row] = False
            taken.append(note)
            self._coverage.cover(note)
            self._experience[person] += 1
            budget.charge(person, estimates.cost[row, person])
            rivals = scores[row] * np.exp(liking[row] - liking[row, person])
            yield Choice(note, person, scores[row], False, gains[row], rivals, exception)
        return taken

    def _terms(self, notes: Integers, estimates: Estimates) -> tuple[Floats, Floats]:
        """For each pair: what ranks the note, and the logarithm of what ranks the person."""
        cost = np.maximum(estimates.cost, FREE)
        if self._corpus_money is None:
            standing = _worth(estimates, QUALITY_EXPONENT) / cost
            seconds = self._context.seconds
            is_whole = np.array([self._context.notes[n].parent is None for n in notes.tolist()])
            rate = ((seconds[notes] / seconds.mean()) ** (LENGTH_BONUS * is_whole))[:, None] / cost
        else:
            worth = _worth(estimates, _CORPUS_EXPONENT)
            rate, surplus = worth / cost, worth - self._money_price * estimates.cost
            pays = (surplus * estimates.allowed > 0).any(axis=1, keepdims=True)
            standing = np.where(pays, surplus, rate)
        return rate, np.log(standing.clip(1e-100))

    def _takers(self, able: Flags, suits: Flags) -> tuple[Flags, Reason | None]:
        """The pairs to choose among: those of someone owed work, or else all that will do."""
        anything = np.asarray(able.any(axis=0))
        everyone = np.arange(len(anything))
        if (owed := self._budget.owed(anything)) is not None:
            return able & (everyone == owed), Reason.MINIMUM_SHARE
        if (new := anything & (self._experience == 0)).any():
            return able & (everyone == new.argmax()), Reason.TRIAL
        return able & suits, None

    def _overuse(self) -> Floats:
        """What to take off a standing, so that nobody untested gets much more than anyone else."""
        tie_break = 1e-9 * self._budget.assigned
        if self._corpus_money is not None:
            return tie_break
        unproven = np.where(np.isfinite(self._experience), self._experience, 1).clip(1)
        return np.asarray(2 * np.log(unproven) + tie_break)


def _can_finish(context: PlanningContext, budget: RoundBudget) -> bool:
    """Whether this round could hand out the whole pool at the team's usual price."""
    if len(context.pool) + context.inputs.unseen > min(
        budget.jobs, budget.free_slots.clip(0).sum()
    ):
        return False
    return float(np.median(context.cost(context.pool).sum(axis=0))) <= budget.money * (1 + 1e-6)


def _notes_so_far(context: PlanningContext) -> Floats:
    """(people,): done or queued, checks apart."""
    counts = context.of_members(context.history.count(~context.history.checked))
    for note, holders in context.holders.items():
        if not context.notes[note].is_labelled:
            counts[[context.members[name] for name in holders if name in context.members]] += 1
    return counts


def _good_buys(standing: Floats) -> Flags:
    return np.asarray(standing >= standing.max(axis=1, keepdims=True) + math.log(_GOOD_BUY))


def _worth(estimates: Estimates, exponent: float) -> Floats:
    return np.where(estimates.rubber_stamps, _STAMPED_WORTH, estimates.own_part**exponent)


def _price_of_money(estimates: Estimates, money: float) -> float:
    """The least value per cost at which every note's best candidate fits the money, 0 if all do.

    This is the Lagrange multiplier of the knapsack that picks at most one person for each note.
    """
    worth = np.where(estimates.allowed, _worth(estimates, _CORPUS_EXPONENT), 0)
    notes = np.arange(len(worth))

    def bill(price: float) -> float:
        surplus = worth - price * estimates.cost
        people = surplus.argmax(axis=1)
        return float(estimates.cost[notes, people] @ (surplus[notes, people] > 0))

    if bill(0.0) <= money:
        return 0.0
    low, high = 0.0, float(ratio(worth, estimates.cost).max())
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (low, middle) if bill(middle) <= money else (middle, high)
    return high
