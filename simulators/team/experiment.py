"""The projects of one team and seed, and what their labels are worth to each judge."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from cqaal.corpus import Document, Span, Spans, score_spans
from cqaal.corpus.tokens import tokenize
from cqaal.planning.jobs import DEFAULT_STRATEGY
from cqaal.simulated_annotators import SimulatedAnnotator
from cqaal.taggers import Example, Tagger, train
from simulators.shared.cache import cached, fingerprint
from simulators.team.project import Done, SimulatedProject, reference_budget
from simulators.team.scenario import Scenario

SHARES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.6, 1.0)  # of the reference's spend, after each round
_OVERTIME = (1.5, 2.0, 3.0)
_FEW_ROUNDS = (0.1, 0.3, 0.6, 1.0)  # for one person at random, where rounds only refresh the model
REFERENCE = "random"
BEST_SINGLE = "best-single"  # random notes, all to the one person who turns out best
CRFSUITE = "crfsuite"
RAW = "+raw"  # after a judge's name: it gets the labels without proofreading
_FIRST_LOOK = SHARES.index(0.3)


@dataclass(frozen=True, slots=True)
class Round:
    share: float  # of the reference's spend, so far
    spent: float
    checking: float
    tasks: Mapping[str, int]
    label_f1: float
    f1: float  # of the learner in the loop
    work: Sequence[Any]  # this round's, each with the fields of `Done`
    labels: Sequence[Any]  # each labelled note's id, spans and weight
    corrections: Mapping[str, Any]  # as in `Stage`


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
        trial = Trial(self, *task)
        runs = {name: trial.run_of(name) for name in (*self.strategies, REFERENCE)}
        pairs = [(judge, name) for judge in (self.learner, *self.judges) for name in runs]
        return Outcome(
            {name: [run.round(n) for n in range(len(run.shares))] for name, run in runs.items()},
            {(judge, name): runs[name].final(judge) for judge, name in pairs},
            {
                (judge, name): runs[name].reach(judge, runs[REFERENCE].final(judge))
                for judge, name in pairs
                if judge == self.learner or name == DEFAULT_STRATEGY
            },
        )

    def score(self, tagger: Tagger) -> float:
        found = tagger.tag([note.text for note in self.test])
        return score_spans((note.spans or () for note in self.test), found).overall.f1


class Trial:
    """One team with one seed, which picks the trusted notes and the people's habits."""

    def __init__(self, experiment: Experiment, scenario: Scenario, seed: int) -> None:
        self.experiment, self.seed = experiment, seed
        self.people = scenario.people(experiment.notes, seed)
        self.budget = reference_budget(experiment.notes, self.people, seed)

    def run_of(self, strategy: str) -> "Run":
        if strategy != BEST_SINGLE:
            return Run(self, self.people, strategy, SHARES)
        alone = (Run(self, [person], REFERENCE, _FEW_ROUNDS) for person in self.people)
        return max(alone, key=lambda run: run.final(self.experiment.learner))


class Run:
    """A project whose rounds and fits are computed when first asked for, and cached."""

    def __init__(
        self,
        trial: Trial,
        people: Sequence[SimulatedAnnotator],
        strategy: str,
        shares: Sequence[float],
    ) -> None:
        self.shares = shares
        self._schedule = schedule_of(strategy, shares)
        self._trial, self._experiment = trial, trial.experiment
        learner = self._experiment.learner
        self._project = SimulatedProject(
            self._experiment.notes, people, strategy, learner, trial.seed
        )
        self._inputs = [self._experiment.data, people, strategy, trial.budget, learner, trial.seed]
        self._rounds: list[Round] = []
        self._worked = 0  # the rounds that the project has been through

    def round(self, number: int) -> Round:
        while len(self._rounds) <= number:
            inputs = [*self._inputs, self._schedule[: len(self._rounds) + 1]]
            stored: Any = cached("team-rounds", inputs, self._next_round)
            self._rounds.append(Round(**stored))
        return self._rounds[number]

    def final(self, judge: str) -> float:
        return self._f1(judge, len(self.shares) - 1)

    def reach(self, judge: str, goal: float) -> float:
        """The share of the reference's spend at which this judge's F1 reaches the goal."""
        point = cache(lambda number: (self.round(number).share, self._f1(judge, number)))
        return share_to_reach(goal, len(self._schedule), point)

    def _next_round(self) -> Round:
        for past in self._rounds[self._worked :]:
            self._project.record(
                [Done(key, name, _spans(a), _spans(b), time) for key, name, a, b, time in past.work]
            )
        budget, self._worked = self._trial.budget, len(self._rounds) + 1
        work = self._project.advance(budget * self._schedule[len(self._rounds)])
        stage = self._project.stage
        examples = zip(stage.note_ids, stage.examples, strict=True)
        return Round(
            stage.spent / budget,
            stage.spent,
            stage.checking,
            stage.tasks,
            stage.label_f1,
            self._experiment.score(stage.learner),
            work,
            [(note_id, example.spans, example.weight) for note_id, example in examples],
            stage.corrections,
        )

    def _f1(self, judge: str, number: int) -> float:
        experiment, seed, state = self._experiment, self._trial.seed, self.round(number)
        if judge == experiment.learner:
            return state.f1
        model, corrections = judge.removesuffix(RAW), {} if RAW in judge else state.corrections
        labels = [(key, corrections.get(key, spans), weight) for key, spans, weight in state.labels]

        def compute() -> float:
            texts = {note.id: note.text for note in experiment.notes}
            examples = [Example(texts[key], _spans(s), weight) for key, s, weight in labels]
            fit = _crfsuite(examples) if model == CRFSUITE else train(examples, model, seed=seed)
            return experiment.score(fit)

        return cached("team-judges", [experiment.data, model, labels, seed], compute)


def schedule_of(strategy: str, shares: Sequence[float] = SHARES) -> Sequence[float]:
    """Every round that a run may need. Only the default strategy goes on past the full spend."""
    return (*shares, *_OVERTIME) if strategy == DEFAULT_STRATEGY else shares


def share_to_reach(goal: float, rounds: int, point: Callable[[int], tuple[float, float]]) -> float:
    """Where a curve of (share, F1) crosses the goal, on a log scale, with as few fits as will do.

    The search walks from a middle round: back while the goal holds, or on until it does.
    """
    after = min(_FIRST_LOOK, rounds - 1)
    while point(after)[1] < goal:
        after += 1
        if after == rounds:
            return math.inf
    while after and point(after - 1)[1] >= goal:
        after -= 1
    if not after or not point(after - 1)[0]:
        return point(after)[0]
    (less, below), (more, above) = point(after - 1), point(after)
    return float(less * (more / less) ** ((goal - below) / (above - below)))


def _spans(stored: Sequence[Any]) -> Spans:
    return tuple(Span(*span) for span in stored)


def _crfsuite(examples: Sequence[Example]) -> Tagger:
    from simulators.crfsuite import CrfSuite

    text = "".join(example.text for example in examples)
    in_words = len(text) > 2 * len(tokenize(text))
    return CrfSuite.train(examples, "words" if in_words else "characters")
