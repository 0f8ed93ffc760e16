"""What a campaign needs of its store."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Protocol

from cqaal.campaign.records import (
    Activity,
    Annotation,
    Answer,
    Assignment,
    AuditEntry,
    Erasure,
    Lane,
    Member,
    ModelVersion,
    Note,
    Payment,
    Project,
    RawSubmission,
    Role,
    Task,
    Trouble,
    User,
)

if TYPE_CHECKING:
    from cqaal.campaign.accounts import AccountStore
    from cqaal.campaign.reports.source import Reports

Record = (
    Member
    | User
    | Note
    | Answer
    | Erasure
    | Task
    | Annotation
    | RawSubmission
    | Payment
    | Assignment
    | ModelVersion
    | Activity
    | AuditEntry
)


@dataclass(frozen=True, slots=True)
class NoteCounts:
    """Every note is counted once."""

    waiting: int = 0  # in the pool, unlabelled, and in nobody's queue
    queued: int = 0
    annotated: int = 0
    trusted: int = 0
    gold: int = 0
    evaluation: int = 0
    set_aside: int = 0  # withdrawn by a manager, or related to a held-out note


@dataclass(frozen=True, slots=True)
class Tally:
    """One person's work so far."""

    submitted: int = 0
    skipped: int = 0
    amount: float = 0.0
    last_active: datetime | None = None


class Notes(Protocol):
    def by_keys(self, keys: Collection[int]) -> dict[int, Note]: ...

    def by_ids(self, ids: Collection[str]) -> dict[str, Note]: ...

    def by_digests(self, digests: Collection[str]) -> list[Note]: ...

    def with_role(self, role: Role) -> list[Note]: ...

    def labelled(self, recent: int | None = None) -> list[Note]:
        """The pool's notes that have a trusted answer or a submitted annotation.

        `recent` leaves out the untrusted notes that none of so many last annotations is about,
        unless a second opinion is wanted.
        """

    def waiting(self, limit: int, offset: int = 0) -> list[Note]:
        """The pool's notes that could be given out, the highest priority first."""

    def unscored(self, stage: str) -> list[int]:
        """The keys of the unlabelled pool notes whose priority is not from this stage."""

    def set_priorities(self, stage: str, priorities: Mapping[int, float]) -> None: ...

    def answers(self, key: int) -> list[Answer]:
        """Every trusted answer that the note has had, oldest first."""

    def trusted(self) -> list[Note]:
        """Those with a trusted answer, whatever their role."""

    def troubled(self) -> list[Note]: ...

    def trouble_counts(self) -> dict[Trouble, int]: ...

    def erasures(self) -> list[Erasure]: ...

    def batches(self) -> Iterator[list[Note]]:
        """All notes, in the order in which they came."""

    def counts(self) -> NoteCounts: ...

    def set_relatives_aside(self) -> None:
        """Give `Role.RELATED` to exactly those notes that would leak a held-out one."""

    def erase(self, keys: Collection[int]) -> None:
        """Delete these notes with all their history. What was paid for them stays on record."""


class Tasks(Protocol):
    def by_ids(self, ids: Collection[int]) -> dict[int, Task]: ...

    def of_notes(self, keys: Collection[int]) -> list[Task]: ...

    def times(self) -> dict[int, datetime | None]:
        """By id, when each last changed."""

    def changed_since(self, moment: datetime) -> set[int]:
        """Their ids, with those of the tasks that we wrote and have not read back."""

    def unchanged_since(self, moment: datetime) -> tuple[int, datetime | None]:
        """How many others there are, and when the last of them changed."""

    def erased(self) -> list[Task]: ...

    def totals(self) -> tuple[int, int]:
        """How many tasks there are, and how many submissions and skips on them."""

    def assigned(self) -> list[Task]:
        """The tasks that stand in somebody's queue in Label Studio."""

    def want_hints(self, ids: Collection[int]) -> None: ...

    def wanting_hints(self) -> list[Task]: ...


class Annotations(Protocol):
    def of_notes(self, keys: Collection[int]) -> list[Annotation]:
        """Oldest first."""

    def by_note(self, keys: Collection[int]) -> dict[int, list[Annotation]]:
        """The same, as a list for each of the keys."""

    def of_tasks(self, ids: Collection[int]) -> list[Annotation]: ...

    def all(self) -> list[Annotation]: ...

    def missing(self) -> list[Annotation]:
        """The submitted ones that Label Studio has lost, and on which no manager has decided."""

    def pending(self) -> list[Annotation]: ...

    def undecided(self) -> tuple[int, int]:
        """How many are missing, and how many pending."""

    def submissions(self, note_keys: Collection[int]) -> list[RawSubmission]:
        """In the order in which they were seen."""

    def payments(
        self, since: datetime | None, until: datetime | None
    ) -> Iterator[tuple[Payment, str, str | None]]:
        """Those booked in that time, each with its annotator and note id, by annotator and time."""

    def last_paid(self) -> dict[str, datetime]:
        """By annotator, when their latest paid job was done."""

    def tallies(self) -> dict[str, Tally]: ...

    def spent(self) -> float: ...


class Assignments(Protocol):
    def get(self, key: int) -> Assignment | None: ...

    def open(self) -> list[Assignment]:
        """The proposed and queued ones, in queue order."""

    def of_notes(self, keys: Collection[int]) -> list[Assignment]: ...


class Versions(Protocol):
    def latest(self) -> ModelVersion | None: ...

    def get(self, name: str) -> ModelVersion | None: ...

    def stored(self) -> list[ModelVersion]:
        """Those that still have their files, oldest first."""


class Terms(Protocol):
    def all(self) -> dict[str, str]: ...

    def replace(self, terms: Mapping[str, str], /) -> None: ...


class Book(Protocol):
    """One project's records, inside one transaction. They can still be read after it."""

    @property
    def project(self) -> Project: ...

    @property
    def notes(self) -> Notes: ...

    @property
    def tasks(self) -> Tasks: ...

    @property
    def annotations(self) -> Annotations: ...

    @property
    def assignments(self) -> Assignments: ...

    @property
    def versions(self) -> Versions: ...

    @property
    def terms(self) -> Terms: ...

    @property
    def reports(self) -> "Reports": ...

    def members(self) -> dict[str, Member]: ...

    def users(self) -> list[User]:
        """In the order in which they joined."""

    def rename_person(self, old: str, new: str) -> None: ...

    def activities(self) -> dict[Lane, Activity]: ...

    def add(self, *records: Record) -> None:
        """Store new records under this project, which gives them their keys."""

    def remove(self, records: Iterable[Member | Task]) -> None: ...


class Store(Protocol):
    @property
    def accounts(self) -> "AccountStore": ...

    def projects(self) -> list[Project]: ...

    def add_project(self, project: Project) -> None: ...

    def remove_project(self, project_id: int) -> None:
        """Erase it with all its records."""

    def reading(self, project_id: int) -> AbstractContextManager[Book]:
        """A consistent view that waits for nobody and saves nothing."""

    def writing(self, project_id: int) -> AbstractContextManager[Book]:
        """A transaction that commits unless it fails. A project's writers take turns."""

    def claim(self, project_id: int, lane: Lane) -> AbstractContextManager[bool]:
        """Try to become the lane's only worker. A claim ends when its process does."""
