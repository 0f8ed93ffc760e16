"""Where an import would change what a project has already decided about a note."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from cqaal.errors import InputError
from cqaal.messages import phrase

_IDS_NAMED = 3


class OnConflict(StrEnum):
    REFUSE = "refuse"
    KEEP = "keep"  # the project's answer or role
    REPLACE = "replace"


class OnClash(StrEnum):
    """For a note whose id the project has for another text."""

    REFUSE = "refuse"
    RENAME = "rename"  # it is another note, and is added under a new id
    REPLACE = "replace"  # it is a correction, and the old note is withdrawn
    SKIP = "skip"


@dataclass(slots=True)
class Conflicts:
    """The ids of the notes whose text, answer or role differs in the file."""

    choice: OnConflict
    on_clash: OnClash = OnClash.REFUSE
    texts: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    roles: list[str] = field(default_factory=list)

    @property
    def file_wins(self) -> bool:
        return self.choice is OnConflict.REPLACE

    def check(self) -> None:
        if self.on_clash is OnClash.REFUSE and self.texts:
            raise ClashError(self.texts)
        if self.choice is OnConflict.REFUSE and (self.answers or self.roles):
            raise ConflictError(self)


class ClashError(InputError):
    def __init__(self, ids: Sequence[str]) -> None:
        super().__init__(phrase(f"notes whose id is here with another text: {counted(ids)}"))
        self.ids = ids


class ConflictError(InputError):
    def __init__(self, conflicts: Conflicts) -> None:
        answers, roles = counted(conflicts.answers), counted(conflicts.roles)
        super().__init__(
            phrase(f"notes whose answer would change: {answers}; whose role would change: {roles}")
        )


def counted(ids: Sequence[str]) -> str:
    """How many they are, and the first few."""
    named = ", ".join([*map(repr, ids[:_IDS_NAMED]), *["..."] * (len(ids) > _IDS_NAMED)])
    return f"{len(ids)} ({named})" if ids else "0"
