"""What each person said about a note."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from cqaal.corpus import Findings, Spans
from cqaal.corpus.entities import NOTHING
from cqaal.domain.records import KeyedRecord


class Outcome(StrEnum):
    SUBMITTED = "submitted"
    SKIPPED = "skipped"
    DELETED = "deleted"  # a manager discarded or erased its labels; the time stays paid
    UNPLANNED = "unplanned"  # neither paid nor learned, unless a manager accepts it
    REVIEWED = "reviewed"  # a paid reviewer's time; the labels are the note's trusted answer


class Presence(StrEnum):
    """Whether Label Studio still has an annotation. Its labels count here either way."""

    PRESENT = "present"
    MISSING = "missing"  # and the manager has yet to choose
    KEPT = "kept"


@dataclass(eq=False, kw_only=True)
class Annotation(KeyedRecord):
    """One person's latest word on one note. Having only one is why nothing is paid twice."""

    note_key: int | None  # None once the note is erased
    annotator: str
    outcome: Outcome = Outcome.SUBMITTED
    findings: Findings = NOTHING
    shown: Spans | None = None  # the pre-annotation that they saw
    changed_details: bool = False  # of the entities in it
    flagged: bool = False
    ground_truth: bool = False
    presence: Presence = Presence.PRESENT
    pending: bool = False  # its pay awaits a manager: it is unplanned, or an edit past the budget
    digest: str | None = None  # of the submission that it holds
    studio_id: int | None = None  # None for an annotation imported from a file
    task_id: int | None = None
    created: datetime
    updated: datetime
    raw_seconds: float | None = None
    paid_seconds: float = 0.0
    hourly_rate: float | None = None
    per_task: float | None = None
    amount: float = 0.0  # the sum of its payments

    @property
    def spans(self) -> Spans:
        return self.findings.spans

    def delete(self) -> None:
        self.outcome, self.findings, self.shown = Outcome.DELETED, NOTHING, None
        self.flagged = self.changed_details = self.ground_truth = self.pending = False


@dataclass(eq=False, kw_only=True)
class RawSubmission(KeyedRecord):
    """One version of an annotation or skip, as Label Studio had it. Only erasing removes one."""

    note_key: int
    annotation_key: int
    digest: str
    skipped: bool
    created: datetime
    updated: datetime
    seconds: float | None
    result: Any = field(repr=False)
