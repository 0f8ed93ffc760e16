"""What every page of a project shows around its own subject."""

from dataclasses import dataclass

from cqaal.domain.assignments import State
from cqaal.domain.project import Project
from cqaal.reports.decisions import count_decisions
from cqaal.services.context import Campaign


@dataclass(frozen=True, slots=True)
class Frame:
    project: Project
    to_approve: int
    to_review: int
    to_decide: int


def frame_of(campaign: Campaign) -> Frame:
    with campaign.reading() as book:
        proposed = sum(load.jobs for load in book.reports.loads(State.PROPOSED).values())
        to_review = sum(book.reports.doubt_counts().values())
        return Frame(book.project, proposed, to_review, sum(count_decisions(book).values()))
