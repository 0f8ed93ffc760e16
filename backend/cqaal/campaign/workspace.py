"""What a campaign needs of Label Studio."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from cqaal.campaign.records import Hint, Label
from cqaal.corpus import Spans


@dataclass(frozen=True, slots=True)
class Submission:
    """A person's annotation or skip, with its spans checked against the text."""

    id: int
    annotator: str
    skipped: bool
    spans: Spans
    created: datetime
    updated: datetime
    seconds: float | None = None
    shown: Spans | None = None
    flagged: bool = False
    ground_truth: bool = False


@dataclass(frozen=True, slots=True)
class TaskState:
    """A task as Label Studio has it now."""

    id: int
    text: str | None = field(repr=False)
    note_key: int | None = None  # on the tasks that we made
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)
    assignee: str = ""
    rank: int | None = None
    answers: tuple[Submission, ...] = ()
    submissions: int = 0  # as Label Studio counts them, converted predictions included
    skips: int = 0


@dataclass(frozen=True, slots=True)
class Placement:
    """A task as it should be: at this rank in somebody's queue, or in nobody's."""

    note_key: int
    text: str = field(repr=False)
    assignee: str = ""
    rank: int | None = None
    data: Mapping[str, Any] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, slots=True)
class Overview:
    """A project as Label Studio described it at the moment `read`, by its own clock."""

    title: str
    created: datetime
    read: datetime
    labels: tuple[Label, ...]
    guidelines: str = ""  # plain text
    tasks: int = 0
    annotations: int = 0  # skips included


class Workspace(Protocol):
    """One Label Studio project."""

    @property
    def overview(self) -> Overview: ...

    def changed_tasks(self, since: datetime | None) -> Iterator[list[TaskState]]: ...

    def task_ids(self) -> set[int]: ...

    def drafted(self, task_ids: Collection[int]) -> set[int]:
        """Those of the tasks on which somebody has saved a draft."""

    def create_tasks(self, placements: Sequence[Placement]) -> list[int]: ...

    def place(self, task_id: int, placement: Placement) -> None: ...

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

    def users(self) -> list[str]:
        """E-mails, in lower case."""

    def invitation_link(self) -> str: ...

    def create_project(self, title: str, label_config: str) -> int: ...

    def open(self, project_id: int) -> Workspace: ...

    def queue_link(self, project_id: int, view_id: int) -> str: ...
