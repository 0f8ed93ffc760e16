"""One setting's runs, as the lists of one value a seed that statistics and plots take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from statistics import fmean

from cqaal.corpus import Score, Scores, score_spans
from simulators.ccks.data import Data
from simulators.ccks.experiment import Round, Run
from simulators.ccks.models import Setting
from simulators.ccks.published import OVERALL
from simulators.ccks.team import Assignment, Team
from simulators.shared.statistics import Estimate, estimate

MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1"}


@dataclass(frozen=True, slots=True)
class Outcomes:
    setting: Setting
    runs: Sequence[Run]
    data: Data

    @property
    def labels(self) -> list[str]:
        return [*self.data.labels, OVERALL]

    def mean_scores(self, strategy: str, label: str = OVERALL, measure: str = "f1") -> list[float]:
        return [
            fmean(getattr(score_of(each.scores, label), measure) for each in rounds)
            for rounds in self.paid_rounds(strategy)
        ]

    def mean_costs(self, strategy: str) -> list[float]:
        return [fmean(each.cost for each in rounds) for rounds in self.paid_rounds(strategy)]

    def paid_rounds(self, strategy: str) -> list[Sequence[Round]]:
        """Each seed's rounds after round 0, or that one if it already met the target."""
        return [run.rounds[strategy][1:] or run.rounds[strategy] for run in self.runs]

    def f1_by_round(self, strategy: str, label: str = OVERALL) -> list[Estimate]:
        runs = [run.rounds[strategy] for run in self.runs]
        return _by_round([[score_of(each.scores, label).f1 for each in run] for run in runs])

    def spent_by_round(self, strategy: str) -> list[Estimate]:
        runs = [run.rounds[strategy] for run in self.runs]
        return _by_round([list(accumulate(each.cost for each in run)) for run in runs])

    def assignments(self, strategy: str) -> list[list[Assignment]]:
        runs = [run.rounds[strategy] for run in self.runs]
        return [[assignment for each in run for assignment in each.assignments] for run in runs]

    def f1_of_labels(self, seed: int, team: Team, assignments: Sequence[Assignment]) -> float:
        """How good these assignments were. Only this, after the fact, reads the pool's answers."""
        pool = self.data.split(seed)["U"]
        bought = [
            team.labellers[assignment.labeller].pool_labels[assignment.note]
            for assignment in assignments
        ]
        return score_spans(
            [pool[assignment.note].spans or () for assignment in assignments], bought
        ).overall.f1


def score_of(scores: Scores, label: str) -> Score:
    return scores.overall if label == OVERALL else scores.by_label.get(label, Score())


def shares_by_price(team: Team, assignments: Sequence[Assignment]) -> list[float]:
    """The percentage of the assignments that went to each labeller, the cheapest first."""
    people = team.skills.argsort(kind="stable")
    return [
        percent([assignment.labeller == person for assignment in assignments]) for person in people
    ]


def percent(flags: Sequence[bool]) -> float:
    return 100 * fmean(flags) if flags else 0.0


def _by_round(seeds: Sequence[Sequence[float]]) -> list[Estimate]:
    """For each round, the mean over the seeds that had not stopped yet."""
    return [estimate(v for v in values if v is not None) for values in zip_longest(*seeds)]
