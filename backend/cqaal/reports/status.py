"""Where a project stands, from our own records alone."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from cqaal.domain.activity import Activity, Lane
from cqaal.domain.assignments import State
from cqaal.domain.people import Member
from cqaal.domain.project import Project
from cqaal.domain.versions import ModelVersion
from cqaal.planning.stopping import Advice
from cqaal.reports.decisions import count_decisions
from cqaal.services.context import Campaign
from cqaal.services.stopping import stopping_advice
from cqaal.store.queries import NoteCounts, Tally


@dataclass(frozen=True, slots=True)
class Money:
    spent: float
    committed: float  # the estimated cost of the open assignments
    budget: float | None

    @property
    def left(self) -> float | None:
        return None if self.budget is None else self.budget - self.spent - self.committed


@dataclass(frozen=True, slots=True)
class Person:
    """A member of the team, or somebody else who has worked on the project."""

    name: str
    member: Member | None
    queued: int
    tally: Tally


@dataclass(frozen=True, slots=True)
class Status:
    project: Project
    money: Money
    notes: NoteCounts
    people: tuple[Person, ...]
    proposed: int
    published: ModelVersion | None
    latest: ModelVersion | None
    advice: Advice
    activities: Mapping[Lane, Activity]
    to_decide: Mapping[str, int]
    is_settled: bool  # the worker has caught up with everything that it has been told


def read_status(campaign: Campaign) -> Status:
    with campaign.reading() as book:
        project, members = book.project, book.members()
        assignments, tallies = book.assignments.open(), book.annotations.tallies()
        queued = [each for each in assignments if each.state is State.QUEUED]
        lengths = Counter(each.annotator for each in queued)
        return Status(
            project=project,
            money=Money(
                spent=math.fsum(tally.amount for tally in tallies.values()),
                committed=math.fsum(each.estimated_cost for each in assignments),
                budget=project.options.budget,
            ),
            notes=book.notes.counts(),
            people=tuple(
                Person(name, members.get(name), lengths[name], tallies.get(name, Tally()))
                for name in sorted({*members, *tallies})
            ),
            proposed=len(assignments) - len(queued),
            published=book.versions.get(project.published) if project.published else None,
            latest=book.versions.latest(),
            advice=stopping_advice(book),
            activities=book.activities(),
            to_decide=count_decisions(book),
            is_settled=project.revision == project.planned_revision == project.trained_revision
            and {each.key for each in queued} == {task.rank for task in book.tasks.assigned()},
        )


def queue_links(campaign: Campaign) -> dict[str, str]:
    """Each annotator's link, once their view exists."""
    with campaign.reading() as book:
        views = {name: each.view_id for name, each in book.members().items() if each.view_id}
    link = campaign.services.studio().queue_link
    return {name: link(campaign.project_id, view_id) for name, view_id in views.items()}
