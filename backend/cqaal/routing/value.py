"""The default strategy: what a note would teach, times the worth of its labels, over their cost."""

import math
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass

import numpy as np

from cqaal.routing.allowance import Allowance, Choice, Ground
from cqaal.routing.arrays import Flags, Floats, Integers, ratio
from cqaal.routing.coverage import Coverage

HARM = 35.0  # labels are worth their F1 to this power: 6 points more are worth twice the price
NOTE_HARM = 4.0
CAUTION = 1.0  # standard errors taken off a skill
HABIT = 0.0
DARING = 0.0
TRIAL = 1  # notes that a newcomer gets whatever their price
_CORPUS_HARM = 2.0
_GOOD_BUY = 0.5  # of the best person's worth for the money
_AS_GOOD = 0.03  # in F1
_SHORTLIST = 2000
_PICKS_PER_SHORTLIST = 500
_FREE = 1e-9  # stands in for a volunteer's price


@dataclass(frozen=True, slots=True)
class Appraisal:
    """What is expected of each person on some notes: (notes, people) unless noted."""

    quality: Floats
    spread: Floats
    cost: Floats
    allowed: Flags
    idle: Flags  # (people,): they hand back what they are shown, which teaches nothing
    ease: Floats  # (notes,): the part of `quality` that is the same for everyone
    existing: Floats  # (notes,): the quality of the labels that a note has, 0 for none

    @property
    def cautious(self) -> Floats:
        return (self.quality - self.ease[:, None] - CAUTION * self.spread).clip(0.01, 1)

    def as_good_as_the_best(self) -> Flags:
        """Who may be as accurate as the best person allowed on each note."""
        willing = self.allowed & ~self.idle
        best = np.where(willing, self.quality, 0).max(axis=1, keepdims=True)
        return willing & (self.quality + self.spread >= best - _AS_GOOD)


@dataclass(frozen=True, slots=True)
class Market:
    """The notes on offer and the people to do them. Notes are rows of `coverage`."""

    notes: Integers
    seconds: Floats  # for every row, at a pace of 1
    restricted: Flags  # for every row: it is not open to everyone
    coverage: Coverage
    appraise: Callable[[Integers], Appraisal]
    experience: Floats  # (people,): an untested person's notes so far; infinite for the others
    corpus_money: float | None = None  # what the whole pool may cost, if the corpus is the aim
    can_wait: bool = False  # the good buys will have room again soon


def choose_by_value(
    market: Market, allowance: Allowance, rng: np.random.Generator
) -> Iterator[Choice]:
    """The best buys one by one, each charged to the allowance before it is yielded."""
    dealer = _Dealer(market, allowance)
    left = rng.permutation(market.notes)
    while len(left) and allowance.is_open:
        shortlist = dealer.shortlist(left, rng)
        taken = yield from dealer.deal(shortlist)
        if not taken:  # so no other note that is open to everyone will find a taker either
            left = left[market.restricted[left]]
        left = left[~np.isin(left, taken if len(taken) == _PICKS_PER_SHORTLIST else shortlist)]


class _Dealer:
    def __init__(self, market: Market, allowance: Allowance) -> None:
        self._market = market
        self._allowance = allowance
        self._experience = market.experience.astype(float)
        self._money_at_start = allowance.spent
        self._money_price = 0.0  # the worth that a unit of money must buy, for the corpus

    def shortlist(self, left: Integers, rng: np.random.Generator) -> Integers:
        """The most promising notes, and as many at random in case those are all alike."""
        market = self._market
        if market.corpus_money is not None:
            sample = left[:_SHORTLIST]
            money = market.corpus_money - (self._allowance.spent - self._money_at_start)
            self._money_price = _price_of_money(
                market.appraise(sample), money * len(sample) / len(left)
            )
        if len(left) <= _SHORTLIST:
            return left
        gains = 1.0 if self._money_price else market.coverage.gains()[left]
        ranked = left[np.argpartition(-gains / market.seconds[left], _SHORTLIST // 2)]
        best, rest = np.split(ranked, [_SHORTLIST // 2])
        return np.concatenate([best, rng.choice(rest, _SHORTLIST // 2, replace=False)])

    def deal(self, notes: Integers) -> Generator[Choice, None, list[int]]:
        market, allowance = self._market, self._allowance
        appraisal = market.appraise(notes)
        rate, liking, suits = self._terms(appraisal)
        rows = market.coverage.phrases.matrix[notes]
        luck = DARING * HARM * appraisal.spread * np.random.default_rng(0).normal(size=rate.shape)
        free = appraisal.allowed.copy()
        taken: list[int] = []
        while len(taken) < _PICKS_PER_SHORTLIST and allowance.is_open:
            able, ground = self._takers(free & allowance.able(appraisal.cost), suits)
            if not able.any():
                break
            hedge = self._hedge()
            # Of equals, whoever has had the least.
            wish = (
                liking
                + luck
                - HABIT
                * HARM
                * (1 - appraisal.quality)
                * allowance.dealt
                / (allowance.dealt.sum() + 5)
                + np.log(hedge)
                - 1e-9 * allowance.dealt
            )
            people = np.where(able, wish, -np.inf).argmax(axis=1)
            gains = np.ones(len(notes)) if self._money_price else rows @ market.coverage.weights
            scores = gains * rate[np.arange(len(notes)), people]
            row = int(np.where(able.any(axis=1), scores, -1).argmax())
            note, person = int(notes[row]), int(people[row])
            first = int(np.where(free[row], wish[row], -np.inf).argmax())
            if ground is Ground.BEST and person != first:
                ground = Ground.NEXT_BEST
            free[row] = False
            taken.append(note)
            market.coverage.cover(note)
            self._experience[person] += 1
            allowance.charge(person, appraisal.cost[row, person])
            all_scores = scores[row] * np.exp(wish[row] - wish[row, person])
            yield Choice(
                note, person, float(scores[row]), False, float(gains[row]), all_scores, ground
            )
        return taken

    def _terms(self, appraisal: Appraisal) -> tuple[Floats, Floats, Flags]:
        """For each pair: worth per cost, what a note's people are ranked by, and who will do."""
        cost = np.maximum(appraisal.cost, _FREE)
        if self._market.corpus_money is None:
            worth = _worth(appraisal, HARM)
            standing = worth / cost
            # Between notes the full harm would let noise in the estimates drown what they teach.
            quality = (appraisal.quality - appraisal.ease[:, None]).clip(0.01)
            rate = (quality**NOTE_HARM - appraisal.existing[:, None] ** NOTE_HARM).clip(0) / cost
        else:
            worth = _worth(appraisal, _CORPUS_HARM)
            rate, surplus = worth / cost, worth - self._money_price * appraisal.cost
            pays = (surplus * appraisal.allowed > 0).any(axis=1, keepdims=True)
            standing = np.where(pays, surplus, rate)
        best = np.where(appraisal.allowed, standing, 0).max(axis=1, keepdims=True)
        suits = standing >= _GOOD_BUY * best
        if not self._market.can_wait:
            suits |= appraisal.as_good_as_the_best()
        return rate, np.log(standing.clip(1e-100)), suits & (worth > 0)

    def _takers(self, able: Flags, suits: Flags) -> tuple[Flags, Ground]:
        """The pairs to choose among: those of someone owed work, or else all that will do."""
        anything = able.any(axis=0)
        everyone = np.arange(len(anything))
        if (owed := self._allowance.owed(anything)) is not None:
            return able & (everyone == owed), Ground.SHARE
        new = np.where(anything, self._experience, math.inf)
        if new.min() < TRIAL:
            return able & (everyone == new.argmin()), Ground.TRIAL
        return able & suits, Ground.BEST

    def _hedge(self) -> Floats:
        """Someone untested looks worse with each task, which splits the money among such people."""
        unproven = np.isfinite(self._experience) & (self._market.corpus_money is None)
        return 1 / np.where(unproven, np.maximum(self._experience, 1), 1)


def _worth(appraisal: Appraisal, harm: float) -> Floats:
    gain = (appraisal.cautious**harm - appraisal.existing[:, None] ** harm).clip(0)
    return gain * ~appraisal.idle


def _price_of_money(appraisal: Appraisal, money: float) -> float:
    """The least worth per cost at which every note's best offer fits the money, 0 if all do.

    This is the Lagrange multiplier of the knapsack that picks at most one person for each note.
    """
    worth = np.where(appraisal.allowed, _worth(appraisal, _CORPUS_HARM), 0)
    notes = np.arange(len(worth))

    def bill(price: float) -> float:
        surplus = worth - price * appraisal.cost
        people = surplus.argmax(axis=1)
        return float(appraisal.cost[notes, people] @ (surplus[notes, people] > 0))

    if bill(0.0) <= money:
        return 0.0
    low, high = 0.0, float(ratio(worth, appraisal.cost).max())
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (low, middle) if bill(middle) <= money else (middle, high)
    return high
