"""What a campaign needs of Label Studio."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from cqaal.campaign.records import Hint, Label, Note, digest_of
from cqaal.corpus import Spans
from cqaal.errors import StudioError


class TaskRefusedError(StudioError):
    """Label Studio found fault with one of the new tasks, and made none of them."""


@dataclass(frozen=True, slots=True)
class Account:
    id: int
    email: str  # in lower case
    joined: datetime


@dataclass(frozen=True, slots=True)
class Submission:
    """A person's annotation or skip, with its spans checked against the text."""

    id: int
    user_id: int
    skipped: bool
    spans: Spans
    created: datetime
    updated: datetime
    seconds: float | None = None
    shown: Spans | None = None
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
class Placement:
    """Where a task should be: at this rank in somebody's queue, or in nobody's."""

    assignee: str = ""
    rank: int | None = None


@dataclass(frozen=True, slots=True)
class Overview:
    """A project as Label Studio described it at the moment `read`, by its own clock."""

    title: str
    created: datetime
    read: datetime
    labels: tuple[Label, ...]
    text_key: str
    guidelines: str = ""  # plain text: our part of the project's instructions
    tasks: int = 0
    annotations: int = 0  # skips included


class Workspace(Protocol):
    """One Label Studio project."""

    @property
    def overview(self) -> Overview: ...

    def changed_tasks(self, since: datetime | None) -> Iterator[list[TaskState]]: ...

    def tasks_with(self, task_ids: Collection[int]) -> Iterator[list[TaskState]]: ...

    def unchanged_since(self, moment: datetime) -> tuple[int, datetime | None]:
        """How many tasks last changed before that moment, and when the last of them did."""

    def task_times(self) -> dict[int, datetime]:
        """By id, when each last changed."""

    def drafted(self, task_ids: Collection[int]) -> set[int]:
        """Those of the tasks on which somebody has saved a draft."""

    def create_tasks(self, wanted: Sequence[tuple[Note, Placement]]) -> list[int]: ...

    def place(self, task_id: int, created: datetime | None, placement: Placement) -> bool:
        """Change only the queues' own keys. False if the task that was `created` then is gone."""

    def delete_task(self, task_id: int, created: datetime | None) -> None: ...

    def push_hints(self, version: str, hints: Mapping[int, tuple[str, Hint]]) -> None:
        """Store a prediction, from its text and hint, on each task that lacks this version."""

    def repair_views(self, view_ids: Mapping[str, int | None]) -> dict[str, int]:
        """Give each annotator a working queue, under its old id wherever that still exists."""

    def attach_backend(self) -> None:
        """Make Label Studio ask us for predictions and tell us of changes."""

    def set_guidelines(self, text: str) -> None: ...


class Studio(Protocol):
    def projects(self) -> dict[int, str]:
        """Titles by id."""

    def accounts(self) -> list[Account]: ...

    def invitation_link(self) -> str: ...

    def create_project(self, title: str, label_config: str) -> int: ...

    def open(self, project_id: int) -> Workspace: ...

    def queue_link(self, project_id: int, view_id: int) -> str: ...
