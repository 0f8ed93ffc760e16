"""The record of an import, with all that it takes to undo it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Self

from cqaal.corpus import Findings
from cqaal.domain.notes import Answer, Note, Role, Source
from cqaal.domain.records import KeyedRecord
from cqaal.domain.trust import set_answer
from cqaal.messages import N_

_CHANGES = {
    "answers_replaced": N_("Answers replaced"),
    "roles_changed": N_("Roles changed"),
    "kept": N_("Notes that differ in the file, left as they were"),
    "clashes": N_("Notes whose ID was here with another text"),
    "replaced": N_("Earlier notes withdrawn"),
    "set_aside": N_("Notes set aside for sharing a patient or text with a held-out note"),
    "drafts": N_("Notes with a draft"),
}


@dataclass(slots=True)
class ImportResult:
    """What an import changed."""

    added: int = 0
    known: int = 0
    trusted: int = 0
    annotations: int = 0
    answers_replaced: int = 0
    roles_changed: int = 0
    kept: int = 0  # notes that differ in the file, and stay as the project has them
    clashes: int = 0
    replaced: int = 0
    set_aside: int = 0  # notes that now share a patient or their text with a held-out one
    drafts: int = 0

    def changes(self) -> dict[str, int]:
        """What was not simply added, by its description."""
        return {words: count for name, words in _CHANGES.items() if (count := getattr(self, name))}


@dataclass(eq=False, kw_only=True)
class Import(KeyedRecord):
    name: str  # of the file
    actor: str
    moment: datetime
    result: ImportResult
    warnings: tuple[str, ...] = ()
    undone: datetime | None = None


@dataclass(frozen=True, slots=True)
class NoteState:
    """All that an import can change in a note that was there before."""

    id: str
    imported: bool
    group: str | None
    eligible: tuple[str, ...] | None
    extra: Mapping[str, Any] = field(repr=False)
    role: Role
    held: bool
    replaced: bool
    findings: Findings | None
    trusted_source: Source | None

    @classmethod
    def of(cls, note: Note) -> Self:
        return cls(*(getattr(note, each.name) for each in fields(cls)))


@dataclass(eq=False, kw_only=True)
class ImportChange(KeyedRecord):
    import_key: int
    note_key: int
    before: NoteState
    after: NoteState
    annotation_keys: tuple[int, ...] = ()  # those that it added

    def revert(self, note: Note, actor: str, now: datetime) -> list[Answer]:
        """All but the id. What has changed again since then stays. Returns history to store."""
        for name in ("imported", "group", "eligible", "extra", "role", "held", "replaced"):
            if getattr(note, name) == getattr(self.after, name):
                setattr(note, name, getattr(self.before, name))
        is_the_files = note.trusted_source is Source.IMPORT and note.findings == self.after.findings
        if not is_the_files or note.findings == self.before.findings:
            return []
        source = self.before.trusted_source or Source.IMPORT
        return [set_answer(note, self.before.findings, source, actor, now)]
