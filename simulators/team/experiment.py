"""The campaigns of one team and seed, and what their labels are worth to each judge."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from cqaal.campaign.jobs import DEFAULT_STRATEGY
from cqaal.corpus import Document, Span, score_spans
from cqaal.corpus.tokens import tokenize
from cqaal.taggers import Example, Tagger, train
from simulators.annotators import SimulatedAnnotator
from simulators.shared.cache import cached, fingerprint
from simulators.team.campaign import Campaign, reference_budget
from simulators.team.scenario import Scenario

SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1.0)  # of the reference's spend, after each round
_FEW_ROUNDS = (0.1, 0.3, 0.6, 1.0)  # for the many campaigns that only pre-annotation links
REFERENCE = "random"
BEST_SINGLE = "best-single"  # random notes, all to the one person who turns out best
CRFSUITE = "crfsuite"
_FIRST_LOOK = SHARES.index(0.3)


@dataclass(frozen=True, slots=True)
class Round:
    share: float  # of the reference's spend, so far
    spent: float
    checking: float
    tasks: Mapping[str, int]
    label_f1: float
    f1: float  # of the learner in the loop
    labels: Sequence[Any]  # each labelled note's id, spans and weight


@dataclass(frozen=True, slots=True)
class Outcome:
    """`final` is the F1 at the full spend. `reach` is the share of that spend at which the
    reference's final F1 was reached, infinite if never. Both are by judge and strategy."""

    rounds: Mapping[str, Sequence[Round]]
    final: Mapping[tuple[str, str], float]
    reach: Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class Experiment:
    """`learner` ranks and pre-annotates. Each of the `judges` is trained afresh on the labels."""

    notes: Sequence[Document]
    test: Sequence[Document]
    strategies: Sequence[str]
    learner: str
    judges: Sequence[str] = ()

    @cached_property
    def data(self) -> str:
        return fingerprint([self.notes, self.test])

    def run(self, task: tuple[Scenario, int]) -> Outcome:
        scenario, seed = task
        people = scenario.people(self.notes, seed)
        budget = reference_budget(self.notes, people, seed)
        rounds = {}
        for strategy in dict.fromkeys([*self.strategies, REFERENCE]):
            if strategy == BEST_SINGLE:
                alone = (self.campaign([p], REFERENCE, budget, seed, _FEW_ROUNDS) for p in people)
                rounds[strategy] = max(alone, key=lambda campaign: campaign[-1].f1)
            else:
                rounds[strategy] = self.campaign(people, strategy, budget, seed, SHARES)
        final, reach = {}, {}
        for judge in dict.fromkeys([self.learner, *self.judges]):
            goal = self._f1(judge, rounds[REFERENCE][-1], seed)
            for strategy, campaign in rounds.items():
                curve = self._curve(judge, campaign, seed)
                final[judge, strategy] = curve(len(campaign) - 1)
                if judge == self.learner or strategy == DEFAULT_STRATEGY:
                    reach[judge, strategy] = share_to_reach(
                        goal, [r.share for r in campaign], curve
                    )
        return Outcome(rounds, final, reach)

    def campaign(
        self,
        people: Sequence[SimulatedAnnotator],
        strategy: str,
        budget: float,
        seed: int,
        shares: Sequence[float],
    ) -> list[Round]:
        def compute() -> list[Round]:
            campaign = Campaign(self.notes, people, strategy, self.learner, seed)
            return [
                Round(
                    stage.spent / budget,
                    stage.spent,
                    stage.checking,
                    stage.tasks,
                    stage.label_f1,
                    self._score(stage.learner),
                    [
                        (i, e.spans, e.weight)
                        for i, e in zip(stage.note_ids, stage.examples, strict=True)
                    ],
                )
                for stage in campaign.run([budget * share for share in shares])
            ]

        inputs = [self.data, people, strategy, budget, shares, self.learner, seed]
        stored: list[Any] = cached("team-campaigns", inputs, compute)
        return [Round(**fields) for fields in stored]

    def _curve(self, judge: str, campaign: Sequence[Round], seed: int) -> Callable[[int], float]:
        return cache(lambda number: self._f1(judge, campaign[number], seed))

    def _f1(self, judge: str, state: Round, seed: int) -> float:
        if judge == self.learner:
            return state.f1

        def compute() -> float:
            texts = {note.id: note.text for note in self.notes}
            examples = [
                Example(texts[note_id], tuple(Span(*span) for span in spans), weight)
                for note_id, spans, weight in state.labels
            ]
            fit = _crfsuite(examples) if judge == CRFSUITE else train(examples, judge, seed=seed)
            return self._score(fit)

        return cached("team-judges", [self.data, judge, state.labels, seed], compute)

    def _score(self, tagger: Tagger) -> float:
        found = tagger.tag([note.text for note in self.test])
        return score_spans((note.spans or () for note in self.test), found).overall.f1


def share_to_reach(goal: float, shares: Sequence[float], f1: Callable[[int], float]) -> float:
    """Where the curve crosses the goal, on a log scale of money, with as few fits as will do.

    The search walks from the middle round: back while the goal holds, or on until it does.
    """
    after = min(_FIRST_LOOK, len(shares) - 1)
    while f1(after) < goal:
        after += 1
        if after == len(shares):
            return math.inf
    while after and f1(after - 1) >= goal:
        after -= 1
    if not after or not shares[after - 1]:
        return shares[after]
    part = (goal - f1(after - 1)) / (f1(after) - f1(after - 1))
    return float(shares[after - 1] * (shares[after] / shares[after - 1]) ** part)


def _crfsuite(examples: Sequence[Example]) -> Tagger:
    from simulators.crfsuite import CrfSuite

    text = "".join(example.text for example in examples)
    in_words = len(text) > 2 * len(tokenize(text))
    return CrfSuite.train(examples, "words" if in_words else "characters")
