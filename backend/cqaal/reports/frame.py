"""What every page of a project shows around its own subject."""

from dataclasses import dataclass

from cqaal.domain.assignments import State
from cqaal.domain.project import Project
from cqaal.reports.decisions import count_decisions
from cqaal.services.context import ProjectContext


@dataclass(frozen=True, slots=True)
class Frame:
    project: Project
    to_approve: int
    to_review: int
    to_decide: int


def frame_of(context: ProjectContext) -> Frame:
    with context.reading() as repo:
        proposed = sum(load.jobs for load in repo.reports.loads(State.PROPOSED).values())
        to_review = sum(repo.reports.review_counts().values())
        return Frame(repo.project, proposed, to_review, sum(count_decisions(repo).values()))
