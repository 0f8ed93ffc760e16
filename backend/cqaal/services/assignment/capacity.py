"""The people, the places in their queues and the money that are free for new work."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cqaal.planning.jobs import Job
from cqaal.planning.team import Annotator
from cqaal.planning.top_up import room_in_queue
from cqaal.store.repository import Repository

_INACTIVE_QUEUE = 2  # the second task lasts until the first has shown that they are back


@dataclass(frozen=True, slots=True)
class AvailableCapacity:
    team: tuple[Annotator, ...]
    free_slots: dict[str, int]
    money: float
    inactive: frozenset[str]

    def cohorts(self) -> list[tuple[Annotator, ...]]:
        """The inactive are planned apart, or notes would wait for someone who is not working."""
        active = tuple(person for person in self.team if person.name not in self.inactive)
        inactive = tuple(person for person in self.team if person.name in self.inactive)
        return [
            people for people in (active, inactive) if any(self.free_slots[p.name] for p in people)
        ]

    def less(self, jobs: Sequence[Job]) -> "AvailableCapacity":
        taken = Counter(job.annotator for job in jobs)
        free_slots = {name: places - taken[name] for name, places in self.free_slots.items()}
        money = self.money - math.fsum(job.estimated_cost for job in jobs)
        return replace(self, free_slots=free_slots, money=money)


def available_capacity(repo: Repository) -> AvailableCapacity:
    options, assignments = repo.project.options, repo.assignments.open()
    held = Counter(assignment.annotator for assignment in assignments)
    present = [member for member in repo.people().values() if not member.away]
    length, short = options.queue_length, min(options.queue_length, _INACTIVE_QUEUE)
    free_slots = {
        each.name: room_in_queue(
            each.annotator(), short if each.inactive else length, held[each.name]
        )
        for each in present
    }
    committed = math.fsum(assignment.estimated_cost for assignment in assignments)
    budget = math.inf if options.budget is None else options.budget - repo.project.reserve.total
    team = tuple(member.annotator() for member in present)
    inactive = frozenset(member.name for member in present if member.inactive)
    return AvailableCapacity(
        team, free_slots, budget - repo.annotations.spent() - committed, inactive
    )
