"""What the worker is doing, and what people have done."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any


class WorkerKind(StrEnum):
    """The worker's two lines of work, kept apart so that no queue waits for a fit."""

    QUEUES = "queues"
    TRAINING = "training"


class Step(StrEnum):
    IDLE = "idle"
    SYNCING = "syncing"
    PLANNING = "planning"
    WRITING_QUEUES = "writing-queues"
    TRAINING = "training"
    SCORING = "scoring"
    PREDICTING = "predicting"


@dataclass(eq=False, kw_only=True)
class Activity:
    """What one kind of worker is doing for a project, and how its last run ended."""

    project_id: int = field(init=False)
    kind: WorkerKind
    step: Step = Step.IDLE
    done: int = 0
    total: int = 0
    updated: datetime
    error: str | None = None


@dataclass(eq=False, kw_only=True)
class AuditEntry:
    key: int = field(init=False)
    project_id: int = field(init=False)
    moment: datetime
    actor: str
    action: str
    detail: Mapping[str, Any] = field(default_factory=dict)  # ids and figures, never note text
