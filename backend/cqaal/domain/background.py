"""Work that a page asks for and does not wait for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any

from cqaal.domain.records import KeyedRecord

KEPT_FOR = timedelta(days=1)  # a job's files hold notes


class JobKind(StrEnum):
    PREVIEW = "preview"
    IMPORT = "import"
    UNDO_IMPORT = "undo-import"
    TERMS = "terms"
    LABELS = "labels"
    FINDINGS = "findings"
    REDACTED = "redacted"
    MODEL = "model"
    PAY_SHEET = "pay-sheet"
    FORECAST = "forecast"
    GOLD_PRICE = "gold-price"
    GOLD = "gold"
    PRE_ANNOTATOR = "pre-annotator"
    SOURCES = "sources"
    ADD_MODEL = "add-model"
    PASSAGES = "passages"
    RENAME_LABEL = "rename-label"
    FOLLOW_TEXT = "follow-text"
    ERASE = "erase"
    REMOVE_PROJECT = "remove-project"


DOWNLOADS = (JobKind.LABELS, JobKind.FINDINGS, JobKind.REDACTED, JobKind.MODEL, JobKind.PAY_SHEET)


class JobState(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


OPEN_JOB_STATES = (JobState.WAITING, JobState.RUNNING)


@dataclass(eq=False, kw_only=True)
class BackgroundJob(KeyedRecord):
    """Note text is never in the record, but only in the job's folder."""

    kind: JobKind
    actor: str
    created: datetime
    folder: str  # an import has that of its preview
    arguments: Mapping[str, Any] = field(default_factory=dict)
    typed: Mapping[str, str] = field(default_factory=dict)  # the form, to show it again
    state: JobState = JobState.WAITING
    done: int = 0
    total: int = 0
    result: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None

    @property
    def is_open(self) -> bool:
        return self.state in OPEN_JOB_STATES

    @property
    def can_be_cancelled(self) -> bool:
        """Once it runs, only if it changes nothing."""
        only_reads = self.kind in (*DOWNLOADS, JobKind.PREVIEW)
        return self.state is JobState.WAITING or (self.is_open and only_reads)
