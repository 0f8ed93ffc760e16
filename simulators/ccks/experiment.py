"""The grid of settings, seeds and strategies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import NamedTuple

from cqaal.corpus import Scores, score_spans
from simulators.ccks import published
from simulators.ccks.data import Data
from simulators.ccks.labellers import Labeller, train_labeller
from simulators.ccks.learner import first_learner
from simulators.ccks.models import LABELLERS, Models, Setting
from simulators.ccks.rounds import run_rounds
from simulators.ccks.team import Assignment, Team, build_team, ngram_vectors
from simulators.shared.runner import Runner

STRATEGIES = tuple(published.STRATEGIES)


class Cell(NamedTuple):
    seed: int
    setting: Setting


@dataclass(frozen=True, slots=True)
class Protocol:
    batch: int  # k
    neighbours: int  # a
    costs: Sequence[float]
    rounds: int
    target_f1: float | None = None


@dataclass(frozen=True, slots=True)
class Round:
    assignments: Sequence[Assignment]
    cost: float
    scores: Scores  # of the learner on the test notes


@dataclass(frozen=True, slots=True)
class Run:
    """All that happened in one cell. Each strategy's rounds start with round 0."""

    cell: Cell
    team: Team
    learner_epochs: float
    rounds: Mapping[str, Sequence[Round]]


@dataclass(frozen=True, slots=True)
class Experiment:
    data: Data
    models: Models
    protocol: Protocol

    def run(self, cells: Sequence[Cell], runner: Runner) -> list[Run]:
        labellers = iter(runner.map("Labellers", self.labeller, list(product(cells, LABELLERS))))
        teams = {cell: self.team(cell, list(islice(labellers, len(LABELLERS)))) for cell in cells}
        epochs = runner.map("First learners", self.first_epochs, cells)
        tasks = [(cell, teams[cell], strategy) for cell, strategy in product(cells, STRATEGIES)]
        rounds = iter(runner.map("Strategies", self.rounds, tasks))
        return [
            Run(cell, teams[cell], count, {strategy: next(rounds) for strategy in STRATEGIES})
            for cell, count in zip(cells, epochs, strict=True)
        ]

    def labeller(self, task: tuple[Cell, str]) -> Labeller:
        (seed, setting), model = task
        return train_labeller(model, self.models, setting, self.data.parts(seed))

    def team(self, cell: Cell, labellers: Sequence[Labeller]) -> Team:
        vectors = ngram_vectors(self.data.parts(cell.seed).texts)
        return build_team(labellers, vectors, self.protocol.costs, self.protocol.neighbours)

    def first_epochs(self, cell: Cell) -> float:
        return first_learner(self.models, cell.setting, self.data.parts(cell.seed)).schedule.epochs

    def rounds(self, task: tuple[Cell, Team, str]) -> list[Round]:
        """One strategy's rounds. The test notes meet only finished learners, to score them."""
        (seed, setting), team, strategy = task
        parts, protocol = self.data.parts(seed), self.protocol
        learner = first_learner(self.models, setting, parts)
        texts = [note.text for note in self.data.test]
        answers = [note.spans or () for note in self.data.test]
        steps = run_rounds(strategy, protocol.batch, parts, team, learner)
        rounds = []
        for step in islice(steps, protocol.rounds + 1):
            scores = score_spans(answers, step.learner.tag(texts))
            cost = float(
                team.prices[[assignment.labeller for assignment in step.assignments]].sum()
            )
            rounds.append(Round(step.assignments, cost, scores))
            if protocol.target_f1 is not None and scores.overall.f1 >= protocol.target_f1:
                break
        return rounds
