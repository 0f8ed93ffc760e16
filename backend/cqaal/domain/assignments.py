"""Who was given which note, and how that ended."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from cqaal.domain.records import KeyedRecord
from cqaal.planning.jobs import Evidence, Job, Purpose
from cqaal.sources.interface import is_model


class State(StrEnum):
    PROPOSED = "proposed"  # waits for a manager's approval
    QUEUED = "queued"
    DONE = "done"
    SKIPPED = "skipped"
    TAKEN = "taken"  # someone else submitted it first
    ABANDONED = "abandoned"
    RELEASED = "released"  # taken back: its annotator is gone, or the money or the need is
    OVERRULED = "overruled"  # a manager took it from this person, for good
    REJECTED = "rejected"  # with its round, by a manager


OPEN_STATES = (State.PROPOSED, State.QUEUED)
TAKEN_BACK = (State.RELEASED, State.ABANDONED, State.OVERRULED, State.TAKEN)


@dataclass(eq=False, kw_only=True)
class Assignment(KeyedRecord):
    """A job in a live project. Queues are served in the order of `key`."""

    note_key: int
    annotator: str
    purpose: Purpose = Purpose.LABEL
    state: State = State.QUEUED
    round: int
    estimated_cost: float
    usual_cost: float | None = None  # for a note of its length; the estimate moves with this
    reason: str
    evidence: Evidence = Evidence()
    assigned_by: str | None = None  # the manager, where it was not the planner
    task_id: int | None = None
    created: datetime
    closed: datetime | None = None

    @property
    def needs_a_task(self) -> bool:
        return self.state is State.QUEUED and not is_model(self.annotator)

    def approve(self, moment: datetime) -> None:
        # A queue counts as abandoned by its age, which the wait for approval must not add to.
        self.state, self.created = State.QUEUED, moment

    def close(self, state: State, moment: datetime) -> None:
        self.state, self.closed = state, moment

    def job(self, note_id: str) -> Job:
        return Job(
            note_id, self.annotator, self.purpose, self.estimated_cost, self.reason, self.evidence
        )
