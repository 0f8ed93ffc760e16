"""What the worker is doing, and what people have done."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from cqaal.domain.records import KeyedRecord, Record


class WorkerKind(StrEnum):
    """The worker's lines of work, kept apart so that no queue waits for a fit or an export."""

    QUEUES = "queues"
    TRAINING = "training"
    JOBS = "jobs"


class Step(StrEnum):
    IDLE = "idle"
    SYNCING = "syncing"
    PLANNING = "planning"
    WRITING_QUEUES = "writing-queues"
    TRAINING = "training"
    SCORING = "scoring"
    PREDICTING = "predicting"
    ASKING = "asking-outside-models"


@dataclass(eq=False, kw_only=True)
class Activity(Record):
    """What one kind of worker is doing for a project, and how its last run ended."""

    kind: WorkerKind
    step: Step = Step.IDLE
    done: int = 0
    total: int = 0
    updated: datetime
    error: str | None = None


@dataclass(eq=False, kw_only=True)
class AuditEntry(KeyedRecord):
    moment: datetime
    actor: str
    action: str
    detail: Mapping[str, Any] = field(default_factory=dict)  # ids and figures, never note text
