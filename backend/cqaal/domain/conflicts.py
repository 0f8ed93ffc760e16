"""Where an import would change what a project has already decided about a note."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cqaal.errors import InputError

_IDS_NAMED = 3


class OnConflict(StrEnum):
    REFUSE = "refuse"
    KEEP = "keep"  # the project's answer or role
    REPLACE = "replace"


@dataclass(slots=True)
class Conflicts:
    """The ids of the notes whose answer, or whose role, differs in the file."""

    choice: OnConflict
    answers: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)

    @property
    def file_wins(self) -> bool:
        return self.choice is OnConflict.REPLACE

    def check(self) -> None:
        if self.choice is OnConflict.REFUSE and (self.answers or self.roles):
            raise ConflictError(self)


class ConflictError(InputError):
    def __init__(self, conflicts: Conflicts) -> None:
        kinds = {"answer": conflicts.answers, "role": conflicts.roles}
        counts = [
            f"notes whose {kind} would change: {counted(ids)}" for kind, ids in kinds.items() if ids
        ]
        super().__init__("; ".join(counts))
        self.conflicts = conflicts


def counted(ids: Sequence[str]) -> str:
    """How many they are, and the first few."""
    named = ", ".join([*map(repr, ids[:_IDS_NAMED]), *["..."] * (len(ids) > _IDS_NAMED)])
    return f"{len(ids)} ({named})" if ids else "0"
