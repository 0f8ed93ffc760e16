"""The people, the places in their queues and the money that are free for new work."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cqaal.planning.jobs import Job
from cqaal.planning.team import Annotator
from cqaal.store.repository import Book

_IDLE_QUEUE = 2  # the second task lasts until the first has shown that they are back


@dataclass(frozen=True, slots=True)
class Means:
    team: tuple[Annotator, ...]
    room: dict[str, int]
    money: float
    idle: frozenset[str]

    def cohorts(self) -> list[tuple[Annotator, ...]]:
        """The idle are planned apart, or notes would wait for a good buy who is not working."""
        active = tuple(person for person in self.team if person.name not in self.idle)
        idle = tuple(person for person in self.team if person.name in self.idle)
        return [people for people in (active, idle) if any(self.room[p.name] for p in people)]

    def less(self, jobs: Sequence[Job]) -> "Means":
        taken = Counter(job.annotator for job in jobs)
        room = {name: places - taken[name] for name, places in self.room.items()}
        money = self.money - math.fsum(job.estimated_cost for job in jobs)
        return replace(self, room=room, money=money)


def free_means(book: Book) -> Means:
    """A queue has room once it is down to half its length."""
    options, assignments = book.project.options, book.assignments.open()
    held = Counter(assignment.annotator for assignment in assignments)
    present = [member for member in book.members().values() if not member.away]
    room = {}
    for member in present:
        length = min(options.queue_length, _IDLE_QUEUE) if member.idle else options.queue_length
        length = length if member.capacity is None else min(length, member.capacity)
        room[member.name] = length - held[member.name] if held[member.name] <= length // 2 else 0
    committed = math.fsum(assignment.estimated_cost for assignment in assignments)
    budget = math.inf if options.budget is None else options.budget
    team = tuple(member.annotator() for member in present)
    idle = frozenset(member.name for member in present if member.idle)
    return Means(team, room, budget - book.annotations.spent() - committed, idle)
