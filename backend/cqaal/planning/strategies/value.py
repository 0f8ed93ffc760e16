"""The default strategy: what a note would teach, times its labels' worth, over their cost."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from cqaal.planning.coverage import Coverage
from cqaal.planning.round_budget import Choice, Ground, RoundBudget
from cqaal.quality.arrays import FREE, Flags, Floats, Integers, ratio

QUALITY_EXPONENT = (
    45.0  # labels are worth their F1 to this power: 1.5 points more are worth twice the price
)
_NOTE_EXPONENT = 2.0  # between notes, where more would shun the hard ones, which teach the most
_REPAIR_EXPONENT = (
    12.0  # labels 6 points short of a person's own leave half of a note's worth to gain
)
_CORPUS_EXPONENT = 2.0
LENGTH_BONUS = 0.3  # a power of a note's time: its gain misses what the learner is wrongly sure of
MIXING = 3.0  # people's shares of the work go as their worth per cost, to the power 1 / this
_SMALL_SHARE = 0.04  # below this, a person's habits hardly show
_FAULTY = 0.1  # people with fewer faults need less mixing
_GOOD_BUY = 0.5  # of the best person's worth for the money
_AS_GOOD = 0.03  # in F1
_SHORTLIST = 2000
_PICKS_PER_SHORTLIST = 500
_STAMPED_WORTH = 1e-60  # not nothing, or a project with nobody else would stall


@dataclass(frozen=True, slots=True)
class Estimates:
    """What is expected of each person on some notes: (notes, people) unless noted."""

    quality: Floats
    spread: Floats
    cost: Floats
    allowed: Flags
    rubber_stamps: Flags  # (people,): they hand back what they are shown, which teaches nothing
    ease: Floats  # (notes,): the part of `quality` that is the same for everyone
    existing: Floats  # (notes,): the quality of the labels that a note has, 0 for none

    @property
    def own_part(self) -> Floats:
        """The quality with the note's ease left out, since a hard note is no worse a buy."""
        return np.asarray(self.quality - self.ease[:, None]).clip(0.01, 1)

    def as_good_as_the_best(self) -> Flags:
        """Who may be as accurate as the best person allowed on each note."""
        willing = self.allowed & ~self.rubber_stamps
        best = np.where(willing, self.quality, 0).max(axis=1, keepdims=True)
        return np.asarray(willing & (self.quality + self.spread >= best - _AS_GOOD))


@dataclass(frozen=True, slots=True)
class Market:
    """The notes on offer and the people to do them. Notes are rows of `coverage`."""

    notes: Integers
    seconds: Floats  # for every row, at a pace of 1
    restricted: Flags  # for every row: it is not open to everyone
    coverage: Coverage
    estimate: Callable[[Integers], Estimates]
    experience: Floats  # (people,): an untested person's notes so far; infinite for the others
    corpus_money: float | None = None  # what the whole pool may cost, if the corpus is the aim
    can_wait: bool = False  # the good buys will have room again soon


def choose_by_value(
    market: Market, budget: RoundBudget, rng: np.random.Generator
) -> Iterator[Choice]:
    """The best buys one by one, each charged to the allowance before it is yielded."""
    selector = _Selector(market, budget)
    left = rng.permutation(market.notes)
    while len(left) and budget.is_open:
        shortlist = selector.shortlist(left, rng)
        taken = yield from selector.deal(shortlist)
        if not taken:  # so no other note that is open to everyone will find a taker either
            left = left[market.restricted[left]]
        left = left[~np.isin(left, taken if len(taken) == _PICKS_PER_SHORTLIST else shortlist)]


class _Selector:
    def __init__(self, market: Market, budget: RoundBudget) -> None:
        self._market = market
        self._budget = budget
        self._experience = market.experience.astype(float)
        self._money_at_start = budget.spent
        self._money_price = 0.0  # the worth that a unit of money must buy, for the corpus

    def shortlist(self, left: Integers, rng: np.random.Generator) -> Integers:
        """The most promising notes, and as many at random in case those are all alike."""
        market = self._market
        if market.corpus_money is not None:
            sample = left[:_SHORTLIST]
            money = market.corpus_money - (self._budget.spent - self._money_at_start)
            self._money_price = _price_of_money(
                market.estimate(sample), money * len(sample) / len(left)
            )
        if len(left) <= _SHORTLIST:
            return left
        gains = 1.0 if self._money_price else market.coverage.gains()[left]
        ranked = left[np.argpartition(-gains / market.seconds[left], _SHORTLIST // 2)]
        best, rest = np.split(ranked, [_SHORTLIST // 2])
        return np.concatenate([best, rng.choice(rest, _SHORTLIST // 2, replace=False)])

    def deal(self, notes: Integers) -> Generator[Choice, None, list[int]]:
        market, budget = self._market, self._budget
        estimates = market.estimate(notes)
        rate, standing = self._terms(notes, estimates)
        phrases = market.coverage.phrases.matrix[notes]
        free = estimates.allowed & (rate > 0) & (standing > -np.inf)
        suits = _good_buys(np.where(free, standing, -np.inf))
        suits |= estimates.as_good_as_the_best() & (not market.can_wait)
        taken: list[int] = []
        while len(taken) < _PICKS_PER_SHORTLIST and budget.is_open:
            liking = np.where(free, standing - self._overuse(estimates), -np.inf)
            affordable = free & budget.able(estimates.cost)
            able, ground = self._takers(affordable, suits | _good_buys(liking))
            if not able.any():
                break
            people = np.where(able, liking, -np.inf).argmax(axis=1)
            gains = np.ones(len(notes)) if self._money_price else phrases @ market.coverage.weights
            scores = gains * rate[np.arange(len(notes)), people]
            row = int(np.where(able.any(axis=1), scores, -1).argmax())
            note, person = int(notes[row]), int(people[row])
            if ground is Ground.BEST and person != liking[row].argmax():
                ground = Ground.NEXT_BEST
            free[row] = False
            taken.append(note)
            market.coverage.cover(note)
            self._experience[person] += 1
            budget.charge(person, estimates.cost[row, person])
            rivals = scores[row] * np.exp(liking[row] - liking[row, person])
            yield Choice(note, person, scores[row], False, gains[row], rivals, ground)
        return taken

    def _terms(self, notes: Integers, estimates: Estimates) -> tuple[Floats, Floats]:
        """For each pair: what ranks the note, and the logarithm of what ranks the person."""
        market, cost = self._market, np.maximum(estimates.cost, FREE)
        if market.corpus_money is None:
            standing = _worth(estimates, QUALITY_EXPONENT) / cost
            quality = estimates.own_part
            to_gain = 1 - (estimates.existing[:, None] / quality).clip(0, 1) ** _REPAIR_EXPONENT
            rate = quality**_NOTE_EXPONENT * to_gain / cost
            rate *= (market.seconds[notes, None] / market.seconds.mean()) ** LENGTH_BONUS
        else:
            worth = _worth(estimates, _CORPUS_EXPONENT)
            rate, surplus = worth / cost, worth - self._money_price * estimates.cost
            pays = (surplus * estimates.allowed > 0).any(axis=1, keepdims=True)
            standing = np.where(pays, surplus, rate)
        # Someone owed work may be given any new note, so only a repair can be worth nothing.
        useful = (standing > 0) | (estimates.existing == 0)[:, None]
        return rate, np.where(useful, np.log(standing.clip(1e-100)), -np.inf)

    def _takers(self, able: Flags, suits: Flags) -> tuple[Flags, Ground]:
        """The pairs to choose among: those of someone owed work, or else all that will do."""
        anything = np.asarray(able.any(axis=0))
        everyone = np.arange(len(anything))
        if (owed := self._budget.owed(anything)) is not None:
            return able & (everyone == owed), Ground.SHARE
        if (new := anything & (self._experience == 0)).any():
            return able & (everyone == new.argmax()), Ground.TRIAL
        return able & suits, Ground.BEST

    def _overuse(self, estimates: Estimates) -> Floats:
        """What to take off a standing for the work that the person has had already.

        A model learns the faults of whoever labels most of its notes, where several people's would
        cancel. Sharing also keeps the runners-up measured, so that one unlucky check is not final.
        And nobody untested should get much more than anyone else.
        """
        assigned = self._budget.assigned
        tie_break = 1e-9 * assigned
        if self._market.corpus_money is not None:
            return tie_break
        faults = ((1 - estimates.quality) / _FAULTY).clip(0, 1)
        habits = MIXING * faults * np.log1p(assigned / (assigned.sum() + 5) / _SMALL_SHARE)
        unproven = np.where(np.isfinite(self._experience), self._experience, 1).clip(1)
        return np.asarray(habits + (2 * np.log(unproven) + tie_break))


def _good_buys(standing: Floats) -> Flags:
    return np.asarray(standing >= standing.max(axis=1, keepdims=True) + math.log(_GOOD_BUY))


def _worth(estimates: Estimates, exponent: float) -> Floats:
    gain = (estimates.own_part**exponent - estimates.existing[:, None] ** exponent).clip(0)
    return np.where(
        estimates.rubber_stamps, _STAMPED_WORTH * (estimates.existing == 0)[:, None], gain
    )


def _price_of_money(estimates: Estimates, money: float) -> float:
    """The least worth per cost at which every note's best offer fits the money, 0 if all do.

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
