"""Where a project stands, from our own records alone."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from cqaal.domain.activity import Activity, WorkerKind
from cqaal.domain.assignments import State
from cqaal.domain.people import Member
from cqaal.domain.project import Project
from cqaal.domain.versions import ModelVersion
from cqaal.planning.stopping import Advice
from cqaal.reports.decisions import count_decisions
from cqaal.services.context import ProjectContext
from cqaal.services.stopping import stopping_advice
from cqaal.store.notes import NoteCounts
from cqaal.store.passages import PassageCounts
from cqaal.store.queries import Tally
from cqaal.store.repository import Repository


@dataclass(frozen=True, slots=True)
class Money:
    spent: float
    committed: float  # the estimated cost of the open assignments
    budget: float | None
    set_aside: float  # of what is left: for the gold set and for review

    @property
    def left(self) -> float | None:
        return None if self.budget is None else self.budget - self.spent - self.committed


@dataclass(frozen=True, slots=True)
class Work:
    """The team's work. A task is one person's turn at a note or a passage, so there are more."""

    done: int  # the tasks that were handed in
    notes: int  # that those were about
    queued: int
    proposed: int


def read_money_and_work(repo: Repository, tallies: Mapping[str, Tally]) -> tuple[Money, Work]:
    """Every page and `cqaal status` have them from here."""
    queues, proposals = (repo.reports.loads(e).values() for e in (State.QUEUED, State.PROPOSED))
    money = Money(
        spent=math.fsum(tally.amount for tally in tallies.values()),
        committed=math.fsum(load.cost for load in (*queues, *proposals)),
        budget=repo.project.options.budget,
        set_aside=repo.project.reserve.total,
    )
    done = sum(tally.submitted for tally in tallies.values())
    queued, proposed = (sum(load.jobs for load in loads) for loads in (queues, proposals))
    return money, Work(done, repo.notes.count_worked_on(), queued, proposed)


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
    passages: PassageCounts
    people: tuple[Person, ...]
    work: Work
    published: ModelVersion | None
    latest: ModelVersion | None
    advice: Advice
    activities: Mapping[WorkerKind, Activity]
    to_decide: Mapping[str, int]
    is_caught_up: bool  # the worker has caught up with everything that it has been told


def read_status(context: ProjectContext) -> Status:
    with context.reading() as repo:
        project, members = repo.project, repo.members()
        assignments, tallies = repo.assignments.open(), repo.annotations.tallies()
        queued = [each for each in assignments if each.state is State.QUEUED]
        lengths = Counter(each.annotator for each in queued)
        money, work = read_money_and_work(repo, tallies)
        return Status(
            project=project,
            money=money,
            notes=repo.notes.counts(),
            passages=repo.passages.counts(),
            people=tuple(
                Person(name, members.get(name), lengths[name], tallies.get(name, Tally()))
                for name in sorted({*members, *tallies})
            ),
            work=work,
            published=repo.versions.named(project.published) if project.published else None,
            latest=repo.versions.latest(),
            advice=stopping_advice(repo),
            activities=repo.activities(),
            to_decide=count_decisions(repo),
            is_caught_up=project.revision == project.planned_revision == project.trained_revision
            and {each.key for each in queued if each.needs_a_task}
            == {task.rank for task in repo.tasks.assigned()},
        )


def queue_links(context: ProjectContext) -> dict[str, str]:
    """Each annotator's queue in Label Studio, once their view exists."""
    with context.reading() as repo:
        views = {name: each.view_id for name, each in repo.people().items() if each.view_id}
    link = context.services.label_studio().queue_link
    return {name: link(context.project_id, view_id) for name, view_id in views.items()}


def personal_links(context: ProjectContext, site: str | None = None) -> dict[str, str]:
    """Each annotator's own page, whose address outlasts a rebuilt queue or a new e-mail."""
    start = f"{site or context.services.settings.pages_address}/queue/{context.project_id}"
    return {name: f"{start}/{each.token}" for name, each in context.read(Repository.people).items()}
