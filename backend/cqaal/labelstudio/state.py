"""What is read from Label Studio, and what is to be written there."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from cqaal.corpus import Findings, Spans
from cqaal.corpus.schema import Schema
from cqaal.domain.labels import Label
from cqaal.domain.notes import Note
from cqaal.domain.text import digest_of


@dataclass(frozen=True, slots=True)
class LabelStudioUser:
    id: int
    email: str  # in lower case
    joined: datetime


@dataclass(frozen=True, slots=True)
class Submission:
    """A person's annotation or skip, with its entities checked against the text."""

    id: int
    user_id: int
    skipped: bool
    findings: Findings
    created: datetime
    updated: datetime
    seconds: float | None = None
    shown: Spans | None = None
    changed_details: bool = False  # of the entities that were shown
    flagged: bool = False
    ground_truth: bool = False
    result: Any = field(default=None, repr=False)  # as Label Studio has it

    @property
    def digest(self) -> str:
        """The same whenever this version is read, whatever ids a restore has given out since."""
        times = self.created.timestamp(), self.updated.timestamp()
        return digest_of(json.dumps([*times, self.skipped, self.result], sort_keys=True))


@dataclass(frozen=True, slots=True)
class TaskState:
    """A task as Label Studio has it now."""

    id: int
    text: str | None = field(repr=False)
    created: datetime
    updated: datetime
    note_key: int | None = None  # on the tasks that we made
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    assignee: str = ""
    rank: int | None = None
    answers: tuple[Submission, ...] = ()
    submissions: int = 0  # as Label Studio counts them, converted predictions included
    skips: int = 0


@dataclass(frozen=True, slots=True)
class TaskSpec:
    """Where a task should be: at this rank in somebody's queue, or in nobody's."""

    assignee: str = ""
    rank: int | None = None
    parent: Note | None = field(default=None, compare=False)  # the note, if the task is a passage


@dataclass(frozen=True, slots=True)
class ProjectState:
    """A project as Label Studio described it at the moment `read`, by its own clock."""

    title: str
    created: datetime
    read: datetime
    labels: tuple[Label, ...]
    text_key: str
    guidelines: str = ""  # plain text: our part of the project's instructions
    tasks: int = 0
    annotations: int = 0  # skips included
    schema: Schema = field(default_factory=Schema)
    shows_context: bool = False  # its label config has room for the text around a passage
    shows_queue_name: bool = False
