"""The projects of one team and seed, and what their labels are worth to each judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cqaal.corpus import Document, Span, Spans, score_spans
from cqaal.corpus.tokens import tokenize
from cqaal.simulated_annotators import SimulatedAnnotator
from cqaal.taggers import Example, Tagger, train
from simulators.shared.cache import cached, fingerprint
from simulators.team.methods import BASELINE, BEST_SINGLE, METHODS
from simulators.team.project import SimulatedProject, baseline_budget
from simulators.team.scenario import Scenario

# Of the budget. The model is fitted and scored at each.
SHARES = (0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.7, 1.0)
CRFSUITE = "crfsuite"
RAW = "+raw"  # after a judge's name: it gets the labels without denoising


@dataclass(frozen=True, slots=True)
class Point:
    """A project at one of the `SHARES`."""

    spent: float
    checking: float
    tasks: Mapping[str, int]
    label_f1: float
    f1: float  # of the learner in the loop
    labels: Sequence[Any]  # each labelled text, with its spans, weight and any correction


@dataclass(frozen=True, slots=True)
class Outcome:
    budget: float
    points: Mapping[str, Sequence[Point]]  # by method
    curves: Mapping[tuple[str, str], Sequence[float]]  # the F1 at each point, by judge and method


@dataclass(frozen=True)
class Experiment:
    """`learner` ranks and pre-annotates. Each of the `judges` is trained afresh on the labels.

    The baseline spends the whole budget, and the `methods` the share `up_to` of it.
    """

    notes: Sequence[Document]
    test: Sequence[Document]
    methods: Sequence[str]
    learner: str
    judges: Sequence[str] = ()
    up_to: float = 1.0

    @cached_property
    def data(self) -> str:
        return fingerprint([self.notes, self.test])

    def run(self, task: tuple[Scenario, int]) -> Outcome:
        scenario, seed = task
        people = scenario.people(self.notes, seed)
        budget = scenario.budget or baseline_budget(self.notes, people, seed)
        names = dict.fromkeys((*self.methods, BASELINE))
        points = {name: self._points_of(name, people, budget, seed) for name in names}
        curves = {
            (judge, name): [self._f1(judge, point, seed) for point in own]
            for judge in (self.learner, *self.judges)
            for name, own in points.items()
        }
        return Outcome(budget, points, curves)

    def score(self, tagger: Tagger) -> float:
        found = tagger.tag([note.text for note in self.test])
        return score_spans((note.spans or () for note in self.test), found).overall.f1

    def _points_of(
        self, name: str, people: Sequence[SimulatedAnnotator], budget: float, seed: int
    ) -> list[Point]:
        shares = [share for share in SHARES if name == BASELINE or share <= self.up_to]
        if name != BEST_SINGLE:
            return self._points(name, people, budget, shares, seed)
        alone = (self._points(BASELINE, [each], budget, shares, seed) for each in people)
        return max(alone, key=lambda points: points[-1].f1)

    def _points(
        self,
        method: str,
        people: Sequence[SimulatedAnnotator],
        budget: float,
        shares: Sequence[float],
        seed: int,
    ) -> list[Point]:
        def compute() -> list[Point]:
            project = SimulatedProject(
                self.notes, people, METHODS[method], self.learner, budget, seed
            )
            return [self._point(project, share * budget) for share in shares]

        inputs = [self.data, people, METHODS[method], budget, self.learner, shares, seed]
        stored: Any = cached("team-projects", inputs, compute)
        return [Point(**each) for each in stored]

    def _point(self, project: SimulatedProject, total: float) -> Point:
        stage = project.advance(total)
        labels = [
            (each.text, each.spans, each.weight, stage.corrections.get(key))
            for key, each in zip(stage.note_ids, stage.examples, strict=True)
        ]
        f1 = self.score(stage.learner)
        return Point(stage.spent, stage.checking, stage.tasks, stage.label_f1, f1, labels)

    def _f1(self, judge: str, point: Point, seed: int) -> float:
        if judge == self.learner:
            return point.f1
        model = judge.removesuffix(RAW)
        examples = [
            Example(text, _spans(spans if RAW in judge or corrected is None else corrected), weight)
            for text, spans, weight, corrected in point.labels
        ]

        def compute() -> float:
            fit = _crfsuite(examples) if model == CRFSUITE else train(examples, model, seed=seed)
            return self.score(fit)

        return cached("team-judges", [self.data, model, examples, seed], compute)


def _spans(stored: Sequence[Any]) -> Spans:
    return tuple(Span(*span) for span in stored)


def _crfsuite(examples: Sequence[Example]) -> Tagger:
    from simulators.crfsuite import CrfSuite

    text = "".join(example.text for example in examples)
    in_words = len(text) > 2 * len(tokenize(text))
    return CrfSuite.train(examples, "words" if in_words else "characters")
