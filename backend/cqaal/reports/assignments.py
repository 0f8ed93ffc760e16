"""Who has which note, and why."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cqaal.domain.assignments import OPEN_STATES, Assignment, State
from cqaal.domain.notes import Note
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_assignment, offers, takes_second_opinion
from cqaal.store.paging import Page
from cqaal.store.reports import AssignmentFilter, Load


@dataclass(frozen=True, slots=True)
class AssignmentList:
    page: Page[Assignment]
    notes: Mapping[int, Note]
    annotators: Sequence[str]
    proposal: Load | None  # the round that waits for approval


@dataclass(frozen=True, slots=True)
class AssignmentDetail:
    assignment: Assignment
    note: Note
    neighbours: Sequence[Note]  # the most similar first
    others: Sequence[Assignment]  # of the same note
    takers: Mapping[str, float]  # who could be given it, and at what price
    seconds: Mapping[str, float]  # that the planner expected of those who are paid by the hour

    @property
    def is_open(self) -> bool:
        return self.assignment.state in OPEN_STATES

    @property
    def takes_second_opinion(self) -> bool:
        jobs = (self.assignment, *self.others)
        awaited = self.note.wants_second_opinion or any(job.state in OPEN_STATES for job in jobs)
        return takes_second_opinion(self.note) and not awaited


def list_assignments(
    context: ProjectContext, wanted: AssignmentFilter, number: int
) -> AssignmentList:
    with context.reading() as repo:
        page = repo.reports.assignments(wanted, number)
        proposal = None
        if loads := repo.reports.loads(State.PROPOSED).values():
            jobs, costs, times, keys = zip(*loads, strict=True)
            proposal = Load(sum(jobs), sum(costs), min(times), max(keys))
        notes = repo.notes.by_keys({each.note_key for each in page.rows})
        return AssignmentList(page, notes, list(repo.members()), proposal)


def assignment_detail(context: ProjectContext, key: int) -> AssignmentDetail:
    with context.reading() as repo:
        assignment, note = find_assignment(repo, key)
        alike = [id_ for id_, _ in assignment.evidence.neighbours]
        planned = {each.annotator: each.cost for each in assignment.evidence.candidates}
        similar = repo.notes.by_ids(alike)
        rates = {
            name: member.annotator(assignment.created).hourly_rate
            for name, member in repo.members().items()
        }
        return AssignmentDetail(
            assignment,
            note,
            [similar[id_] for id_ in alike if id_ in similar],
            [each for each in repo.assignments.of_notes([note.key]) if each.key != key],
            {name: planned.get(name, price) for name, price in offers(repo, note).items()},
            {
                name: 3600 * cost / rate
                for name, cost in planned.items()
                if (rate := rates.get(name))
            },
        )
