"""What the strategies know of the labellers: their prices, and their quality on each pool note."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from cqaal.planning import paper
from cqaal.planning.paper import Uncertainty
from cqaal.planning.round_budget import RoundBudget
from cqaal.planning.strategies.baselines import Candidates, select
from cqaal.quality.arrays import Floats
from cqaal.quality.neighbours import Vectors
from simulators.ccks.labellers import Labeller


class Assignment(NamedTuple):
    note: int  # in the pool
    labeller: int
    tied: bool = False  # another labeller had the same E


@dataclass(frozen=True, slots=True)
class Team:
    labellers: Sequence[Labeller]
    costs: Sequence[float]  # given to the labellers in rising order of F1
    quality: Floats  # (pool, labellers)

    @property
    def skills(self) -> Floats:
        return np.array([labeller.scores.overall.f1 for labeller in self.labellers])

    @property
    def prices(self) -> Floats:
        return paper.costs_by_rank(self.skills, self.costs)

    def choose(
        self,
        strategy: str,
        notes: Sequence[int],
        uncertainty: Uncertainty,
        count: int,
        seed: Sequence[int],
    ) -> list[Assignment]:
        """Up to `count` of these pool notes, each with its labeller."""
        candidates = Candidates(uncertainty, self.prices, self.skills, self.quality[list(notes)])
        budget = RoundBudget(len(self.labellers), jobs=count)
        choices = select(strategy, candidates, budget, np.random.default_rng(seed))
        return [Assignment(notes[choice.note], choice.person, choice.tied) for choice in choices]

    def assign_whole_pool(self) -> list[Assignment]:
        """Whom CQAAL would ask for each note. That does not depend on the learner's uncertainty."""
        count = len(self.quality)
        return self.choose("cqaal", range(count), even_uncertainty(count), count, [0])


def even_uncertainty(count: int) -> Uncertainty:
    return Uncertainty(*np.ones((3, count)))


def ngram_vectors(texts: Sequence[str]) -> Vectors:
    return TfidfVectorizer(analyzer="char", ngram_range=(1, 3)).fit_transform(texts)


def build_team(
    labellers: Sequence[Labeller], vectors: Vectors, costs: Sequence[float], neighbours: int
) -> Team:
    """`vectors` stand for L and then U. Neighbours come from L alone, which has true labels."""
    exact = np.array([labeller.exact for labeller in labellers]).T  # (L, labellers)
    quality = paper.quality(vectors[len(exact) :], vectors[: len(exact)], exact, neighbours)
    return Team(labellers, costs, quality)
