"""A note, the history of its trusted answer, and its tasks in Label Studio."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any

from cqaal.corpus import Findings, Spans
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.records import KeyedRecord, Record
from cqaal.domain.text import digest_of
from cqaal.messages import N_, Explained


class Role(StrEnum):
    POOL = "pool"  # may be given out and learned from
    GOLD = "gold"  # being labelled unaided, and not yet split into pool and evaluation
    EVALUATION = "evaluation"
    RELATED = "related"  # set aside: shares a patient or its text with a held-out note


class NoteStage(StrEnum):
    """How far along a note is. Every page and `cqaal status` count by this."""

    WAITING = "waiting"
    PROPOSED = "proposed"
    QUEUED = "queued"
    ANNOTATED = "annotated"
    TRUSTED = "trusted"
    GOLD = "gold"
    EVALUATION = "evaluation"
    SET_ASIDE = "set_aside"


class Source(StrEnum):
    """Whose decision made an answer trusted."""

    IMPORT = "import"
    REVIEW = "review"
    GROUND_TRUTH = "ground-truth"  # a starred annotation, which the answer then follows
    PARENT = "parent"  # a passage's part of its note's answer
    RENAME = "rename"  # only in the history: the same answer under a label's new name
    UNKNOWN = "unknown"  # from before sources were recorded


class Trouble(Explained):
    """Why cqaal has withdrawn a note, until a manager decides."""

    REWRITTEN = "rewritten", N_("Label Studio has another text in its place.")
    REFUSED = "refused", N_("Label Studio refuses its fields. Check them against the label config.")


class ReviewReason(StrEnum):
    """Why a note is up for review."""

    FLAGGED = "flagged"
    DISAGREEMENT = "disagreement"
    LIKELY_MISTAKE = "likely-mistake"
    GOLD = "gold"
    EVALUATION = "evaluation"


@dataclass(eq=False, kw_only=True)
class Note(KeyedRecord):
    """A text. `id` is the user's name for it, and `key` is ours. A passage has a parent."""

    id: str
    text: str = field(repr=False)
    digest: str = field(init=False)
    group: str | None = None
    eligible: tuple[str, ...] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    imported: bool = True  # False for a note first seen in Label Studio
    role: Role = Role.POOL
    held: bool = False  # withdrawn, so never planned
    replaced: bool = False  # by a corrected file, so it is withdrawn and in no table of findings
    import_key: int | None = None  # of the import that added it
    trouble: Trouble | None = None
    origin: int | None = None  # the id of the user's own task for it
    task_data: Mapping[str, Any] = field(default_factory=dict, repr=False)  # its tasks' other keys
    wants_second_opinion: bool = False
    findings: Findings | None = None  # the trusted answer
    trusted_at: datetime | None = None
    trusted_source: Source | None = None
    opinions: int = 0  # how many people's submitted annotations it has
    review_reason: ReviewReason | None = None
    review_weight: float = 0.0  # the review list starts with the heaviest
    priority: float = 0.0  # for the shortlist of a large pool
    scored_by: str | None = None  # the stage of the project at which that was worked out
    pre_annotation: PreAnnotation | None = None
    pre_annotated_by: str | None = None
    parent_key: int | None = None
    start: int = 0  # in its parent
    passages: int | None = None  # how many it is cut into; `None` until that has been considered
    passed_on: datetime | None = None  # the `trusted_at` of the answer that its passages have

    def __post_init__(self) -> None:
        self.digest = digest_of(self.text)

    @property
    def end(self) -> int:
        """Where a passage ends in its parent."""
        return self.start + len(self.text)

    @property
    def spans(self) -> Spans | None:
        return None if self.findings is None else self.findings.spans

    @property
    def is_labelled(self) -> bool:
        return self.spans is not None or self.opinions > 0

    @property
    def speaks_for_itself(self) -> bool:
        """Its passages do, once they have its trusted answer."""
        return self.passed_on is None or self.passed_on != self.trusted_at

    def allows(self, annotator: str) -> bool:
        return self.eligible is None or annotator in self.eligible


@dataclass(eq=False, kw_only=True)
class Answer(KeyedRecord):
    """One entry in the history of a note's trusted answer. With no findings, it was lifted."""

    note_key: int
    moment: datetime
    source: Source
    actor: str | None = None
    findings: Findings | None


@dataclass(eq=False, kw_only=True)
class Task(Record):
    """A note's copy in Label Studio, as last seen there. Each opinion gets a copy of its own."""

    id: int
    note_key: int | None  # None where the task has no usable text
    created: datetime | None = None  # tells it from a task that gets its id after a restore
    updated: datetime | None = None  # None from our own write until it is read back
    erased: bool = False  # its note is, so it is to be deleted
    assignee: str = ""
    rank: int | None = None
    submissions: int = 0
    skips: int = 0
    wants_prediction: bool = False  # part of a request for predictions too large to answer at once


@dataclass(eq=False, kw_only=True)
class Erasure(Record):
    """Enough to recognise an erased note's task, should a restore bring it back."""

    note_key: int
    digest: str
    origin: int | None
