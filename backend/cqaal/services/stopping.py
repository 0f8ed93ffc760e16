"""F1 against money, and what it says about going on."""

from cqaal.domain.versions import ModelVersion
from cqaal.planning.stopping import Advice, advise
from cqaal.store.repository import Repository

_MOST_POINTS = 40  # a project has a version for nearly every note, and more add only time


def learning_curve(repo: Repository) -> list[ModelVersion]:
    return repo.reports.learning_curve(most=_MOST_POINTS)


def stopping_advice(repo: Repository) -> Advice:
    options, versions = repo.project.options, learning_curve(repo)
    curve = [(v.spent, v.scores.overall.f1, v.f1_lower_bound) for v in versions if v.scores]
    return advise(curve, target=options.target_f1, budget=options.budget)
