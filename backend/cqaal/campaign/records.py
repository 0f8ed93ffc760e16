"""What a live project remembers. The store maps these classes, so changing one changes its row."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, TypeGuard

from cqaal.campaign.jobs import Evidence, Job, Purpose
from cqaal.campaign.options import Options
from cqaal.campaign.team import Annotator
from cqaal.corpus import Scores, Spans

CLOCK_SLACK = timedelta(minutes=1)  # two clocks that are right may differ by this much


def digest_of(text: str) -> str:
    """Stands for a text where the text itself need not be: twins have the same digest."""
    return hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()


def is_storable(text: str) -> bool:
    """PostgreSQL takes no NUL, and UTF-8 no lone surrogate."""
    return not re.search("[\\0\ud800-\udfff]", text)


def is_usable(text: object) -> TypeGuard[str]:
    return isinstance(text, str) and bool(text.strip()) and is_storable(text)


def renamed(spans: Spans, names: Mapping[str, str]) -> Spans:
    return tuple(span._replace(label=names.get(span.label, span.label)) for span in spans)


@dataclass(frozen=True, slots=True)
class Label:
    """An entity type. `name` is the label config's alias where it has one, else its `title`."""

    name: str
    title: str
    added: datetime | None = None  # None for the labels that the project began with
    removed: datetime | None = None

    def was_offered(self, moment: datetime) -> bool:
        return (self.added or moment) <= moment and (self.removed is None or moment < self.removed)


@dataclass(frozen=True, slots=True)
class Rename:
    old: str
    new: str
    merged: bool = False  # `new` had entities of its own, so this cannot be read backwards


class Halt(StrEnum):
    """Why a round planned nothing. `Shortfall` says why one planned no more."""

    NO_TEAM = "no-team"
    PAUSED = "paused"
    APPROVAL = "approval"
    TARGET = "target"
    PLATEAU = "plateau"
    RESERVE = "reserve"  # the money is held back until queued work shows what it really costs


@dataclass(eq=False, kw_only=True)
class Project:
    """One Label Studio project, under Label Studio's id."""

    id: int
    title: str
    created: datetime  # in Label Studio: tells this project from a later one with its id
    connected: datetime
    labels: tuple[Label, ...]
    options: Options = Options()
    attached: bool = False  # whether Label Studio has the backend and its webhook
    synced_to: datetime | None = None  # by Label Studio's clock
    revision: int = 1  # rises with every change that a plan or a fit might depend on
    planned_revision: int = 0
    trained_revision: int = 0
    round: int = 0
    waiting_reason: str | None = None  # a Halt or a Shortfall
    published: str | None = None  # the name of the model version that pre-annotates
    pinned: bool = False  # after a roll-back, newer versions are not published
    retrain_requested: bool = False
    pay_closed: datetime | None = None  # the end of the latest period that was downloaded
    text_key: str | None = None  # the field of a task that holds its note
    new_text_key: str | None = None  # the label config shows this instead; the manager is asked
    former_labels: tuple[Label, ...] = ()
    renames: tuple[Rename, ...] = ()
    # For the manager's attention: entities by a label that has left, and who has a new link.
    dropped_labels: Mapping[str, int] = field(default_factory=dict)
    new_links: tuple[str, ...] = ()

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(label.name for label in self.labels)

    def labels_at(self, moment: datetime) -> frozenset[str]:
        """Those of today's labels that someone who labelled at that moment was asked for."""
        labels = (*self.labels, *self.former_labels)
        asked = {self.current_name(label.name) for label in labels if label.was_offered(moment)}
        asked |= {rename.new for rename in self.renames if rename.old in asked}
        return frozenset(asked.intersection(self.label_names))

    def current_name(self, label: str) -> str:
        """What the label config calls it today. A restore there can undo a rename."""
        names = [label]
        for name in names:
            if name in self.label_names:
                return name
            later = [each.new for each in self.renames if each.old == name]
            earlier = [each.old for each in self.renames if each.new == name and not each.merged]
            names += [other for other in (*later, *earlier) if other not in names]
        return label

    def current_names(self) -> dict[str, str]:
        """The same, for each label that was renamed and has left the label config."""
        names = {name for each in self.renames for name in (each.old, each.new)}
        return {name: current for name in names if (current := self.current_name(name)) != name}


@dataclass(eq=False, kw_only=True)
class User:
    """An account in Label Studio, and the name under which the project knows its owner.

    A restore there can give an id to someone else, so `joined` is part of the identity.
    """

    project_id: int = field(init=False)
    id: int
    joined: datetime
    name: str


@dataclass(frozen=True, slots=True)
class Rate:
    since: datetime
    hourly_rate: float | None = None
    per_task: float | None = None


@dataclass(eq=False, kw_only=True)
class Member:
    """One of a project's annotators, named by their Label Studio e-mail in lower case."""

    project_id: int = field(init=False)
    name: str
    rates: tuple[Rate, ...]  # oldest first
    capacity: int | None = None
    away: bool = False
    idle: bool = False  # left a queue alone for too long, and has done nothing since
    view_id: int | None = None

    def annotator(self, moment: datetime | None = None, now: datetime | None = None) -> Annotator:
        """This person on the terms last set, or on those in force at `moment`.

        Both times are Label Studio's. A rate that is dated after its `now` was set by a clock
        that was ahead, and is in force already.
        """
        in_force = [
            rate
            for rate in self.rates
            if moment is None or rate.since <= moment or (now and rate.since > now + CLOCK_SLACK)
        ]
        rate = in_force[-1] if in_force else self.rates[0]
        return Annotator(self.name, rate.hourly_rate, rate.per_task, self.capacity)


class Role(StrEnum):
    POOL = "pool"  # may be given out and learned from
    GOLD = "gold"  # being labelled without hints, and not yet split into pool and evaluation
    EVALUATION = "evaluation"
    RELATED = "related"  # set aside: shares a patient or its text with a held-out note


class Source(StrEnum):
    """Whose decision made an answer trusted."""

    IMPORT = "import"
    REVIEW = "review"
    GROUND_TRUTH = "ground-truth"  # a starred annotation, which the answer then follows
    RENAME = "rename"  # only in the history: the same answer under a label's new name
    UNKNOWN = "unknown"  # from before sources were recorded


class Trouble(StrEnum):
    """Why cqaal has withdrawn a note, until a manager decides."""

    REWRITTEN = "rewritten"  # Label Studio has another text in its place, perhaps for privacy
    REFUSED = "refused"  # Label Studio takes no task for it


class Doubt(StrEnum):
    """Why a note is up for review."""

    FLAGGED = "flagged"
    DISAGREEMENT = "disagreement"
    LIKELY_MISTAKE = "likely-mistake"
    GOLD = "gold"
    EVALUATION = "evaluation"


@dataclass(frozen=True, slots=True)
class Hint:
    """A pre-annotation."""

    spans: Spans = ()
    confidences: tuple[float, ...] = ()
    expected_f1: float = 1.0  # of the tagger's part
    listed: Spans = ()  # those of the spans that are in the user's term list

    def renamed(self, names: Mapping[str, str]) -> "Hint":
        spans, listed = renamed(self.spans, names), renamed(self.listed, names)
        return Hint(spans, self.confidences, self.expected_f1, listed)

    def shown(self, floor: float) -> "Hint":
        """People accept some of what they see, gaps included, so a poor draft is left out whole."""
        if self.expected_f1 >= floor:
            return self
        confidence = dict(zip(self.spans, self.confidences, strict=True))
        return Hint(self.listed, tuple(confidence[span] for span in self.listed))


@dataclass(eq=False, kw_only=True)
class Note:
    """A text. `id` is the user's name for it, and `key` is ours."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    id: str
    text: str = field(repr=False)
    digest: str = field(init=False)
    group: str | None = None
    eligible: tuple[str, ...] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    imported: bool = True  # False for a note first seen in Label Studio
    role: Role = Role.POOL
    held: bool = False  # withdrawn, so never planned
    trouble: Trouble | None = None
    origin: int | None = None  # the id of the user's own task for it
    task_data: Mapping[str, Any] = field(default_factory=dict, repr=False)  # its tasks' other keys
    wants_second_opinion: bool = False
    spans: Spans | None = None  # the trusted answer
    trusted_at: datetime | None = None
    trusted_source: Source | None = None
    opinions: int = 0  # how many people's submitted annotations it has
    doubt: Doubt | None = None
    doubt_weight: float = 0.0  # the review list starts with the heaviest
    priority: float = 0.0  # for the shortlist of a large pool
    scored_by: str | None = None  # the stage of the project at which that was worked out
    hint: Hint | None = None
    hinted_by: str | None = None

    def __post_init__(self) -> None:
        self.digest = digest_of(self.text)

    def allows(self, annotator: str) -> bool:
        return self.eligible is None or annotator in self.eligible


@dataclass(eq=False, kw_only=True)
class Answer:
    """One entry in the history of a note's trusted answer. `spans` is None where it was lifted."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    note_key: int
    moment: datetime
    source: Source
    actor: str | None = None
    spans: Spans | None


@dataclass(eq=False, kw_only=True)
class Task:
    """A note's copy in Label Studio, as last seen there. Each opinion gets a copy of its own."""

    project_id: int = field(init=False)
    id: int
    note_key: int | None  # None where the task has no usable text
    created: datetime | None = None  # tells it from a task that gets its id after a restore
    updated: datetime | None = None  # None from our own write until it is read back
    erased: bool = False  # its note is, so it is to be deleted
    assignee: str = ""
    rank: int | None = None
    submissions: int = 0
    skips: int = 0
    wants_hint: bool = False  # part of a request for predictions too large to answer at once


class Outcome(StrEnum):
    SUBMITTED = "submitted"
    SKIPPED = "skipped"
    DELETED = "deleted"  # a manager discarded or erased its labels; the time stays paid
    UNPLANNED = "unplanned"  # neither paid nor learned, unless a manager accepts it


class Presence(StrEnum):
    """Whether Label Studio still has an annotation. Its labels count here either way."""

    PRESENT = "present"
    MISSING = "missing"  # and the manager has yet to choose
    KEPT = "kept"


@dataclass(eq=False, kw_only=True)
class Annotation:
    """One person's latest word on one note. Having only one is why nothing is paid twice."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    note_key: int | None  # None once the note is erased
    annotator: str
    outcome: Outcome = Outcome.SUBMITTED
    spans: Spans = ()
    shown: Spans | None = None  # the pre-annotation that they saw
    flagged: bool = False
    ground_truth: bool = False
    presence: Presence = Presence.PRESENT
    pending: bool = False  # its pay awaits a manager: it is unplanned, or an edit past the budget
    digest: str | None = None  # of the submission that it holds
    studio_id: int | None = None  # None for an annotation imported from a file
    task_id: int | None = None
    created: datetime
    updated: datetime
    raw_seconds: float | None = None
    paid_seconds: float = 0.0
    hourly_rate: float | None = None
    per_task: float | None = None
    amount: float = 0.0  # the sum of its payments

    def delete(self) -> None:
        self.outcome, self.spans, self.shown, self.flagged = Outcome.DELETED, (), None, False
        self.ground_truth = self.pending = False


@dataclass(eq=False, kw_only=True)
class RawSubmission:
    """One version of an annotation or skip, as Label Studio had it. Only erasing removes one."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    note_key: int
    annotation_key: int
    digest: str
    skipped: bool
    created: datetime
    updated: datetime
    seconds: float | None
    result: Any = field(repr=False)


@dataclass(eq=False, kw_only=True)
class Payment:
    """An entry in the ledger, which is never changed: for a job, or for time added by an edit."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    annotation_key: int
    is_edit: bool
    worked: datetime
    booked: datetime  # `worked`, unless that period's pay sheet had been downloaded
    raw_seconds: float
    paid_seconds: float
    hourly_rate: float | None
    per_task: float | None
    amount: float


@dataclass(eq=False, kw_only=True)
class Erasure:
    """Enough to recognise an erased note's task, should a restore bring it back."""

    project_id: int = field(init=False)
    note_key: int
    digest: str
    origin: int | None


class State(StrEnum):
    PROPOSED = "proposed"  # waits for a manager's approval
    QUEUED = "queued"
    DONE = "done"
    SKIPPED = "skipped"
    TAKEN = "taken"  # someone else submitted it first
    ABANDONED = "abandoned"
    RELEASED = "released"  # taken back: its annotator is gone, or the money or the need is
    OVERRULED = "overruled"  # a manager took it from this person, for good


OPEN_STATES = (State.PROPOSED, State.QUEUED)


@dataclass(eq=False, kw_only=True)
class Assignment:
    """A job in a live project. Queues are served in the order of `key`."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    note_key: int
    annotator: str
    purpose: Purpose = Purpose.LABEL
    state: State = State.QUEUED
    round: int
    estimated_cost: float
    usual_cost: float | None = None  # for a note of its length; the estimate moves with this
    reason: str
    evidence: Evidence = Evidence()
    assigned_by: str | None = None  # the manager, where it was not the planner
    task_id: int | None = None
    created: datetime
    closed: datetime | None = None

    def approve(self, moment: datetime) -> None:
        # A queue counts as abandoned by its age, which the wait for approval must not add to.
        self.state, self.created = State.QUEUED, moment

    def close(self, state: State, moment: datetime) -> None:
        self.state, self.closed = state, moment

    def job(self, note_id: str) -> Job:
        return Job(
            note_id, self.annotator, self.purpose, self.estimated_cost, self.reason, self.evidence
        )


class Scoring(StrEnum):
    EVALUATION = "evaluation"  # on the evaluation notes
    CROSS_VALIDATION = "cross-validation"  # on bought labels, for want of evaluation notes


@dataclass(eq=False, kw_only=True)
class ModelVersion:
    """One set of weights. Its row outlives its files, as a point of the learning curve."""

    key: int = field(init=False)
    project_id: int = field(init=False)
    name: str
    created: datetime
    fingerprint: str  # of all that it was fitted to and scored on
    pre_annotator: str
    notes: int = 0
    entities: int = 0
    spent: float = 0.0
    seconds: float = 0.0
    scores: Scores | None = None  # the learner's
    pre_annotator_scores: Scores | None = None  # where that is another model
    scoring: Scoring | None = None
    scored_notes: int | None = None  # how many notes the scores rest on
    f1_lower_bound: float | None = None  # of the learner's overall F1
    rejected: bool = False  # clearly worse than the published version
    pruned: bool = False


class Lane(StrEnum):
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
    """What one lane of the worker is doing for a project, and how its last run ended."""

    project_id: int = field(init=False)
    lane: Lane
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
