"""What planning is told, and what it answers."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum

from cqaal.corpus import Document
from cqaal.quality.work_history import Work

DEFAULT_STRATEGY = "value"
DRAFT_FLOOR = 0.85  # trades better labels against more notes that come unmarked


class Purpose(StrEnum):
    LABEL = "label"
    CALIBRATION = "calibration"
    SECOND_OPINION = "second-opinion"


class Objective(StrEnum):
    MODEL = "model"
    CORPUS = "corpus"


class Reason(StrEnum):
    """The sentences that a job's reason is made of, so that a page can translate them."""

    # Why this note
    TEACHES = "teaches"
    UNSURE = "unsure"
    SURE = "sure"
    RANDOM = "random"
    COLD_START = "cold-start"
    FITS_CORPUS = "fits-corpus"
    DOUBTFUL = "doubtful"
    # Why this person
    BEST_VALUE = "best-value"
    BEST_RECORD = "best-record"
    MOST_ACCURATE = "most-accurate"
    CHEAPEST = "cheapest"
    IN_TURN = "in-turn"
    UNTESTED = "untested"
    NEXT_BEST = "next-best"
    TRIAL = "trial"
    MINIMUM_SHARE = "minimum-share"
    # Why this check
    FIRST_CHECK = "first-check"
    CLOSE_CALL = "close-call"
    PAPER_CHECK = "paper-check"
    SPOT_CHECK = "spot-check"
    REQUESTED = "requested"
    DOUBLE = "double"


@dataclass(frozen=True, slots=True)
class Candidate:
    """What the planner expected of one person on one note."""

    annotator: str
    quality: float  # 0 to 1
    spread: float
    cost: float
    score: float  # what the strategy ranked by


@dataclass(frozen=True, slots=True)
class Evidence:
    """The numbers that decided a job."""

    informativeness: float = 0.0
    candidates: tuple[Candidate, ...] = ()
    neighbours: tuple[tuple[str, float], ...] = ()  # ids and cosines of the most similar notes
    cold_start: bool = False
    causes: tuple[Reason, ...] = ()  # the sentences of the job's reason, in order


@dataclass(frozen=True, slots=True)
class Job:
    """One note for one person."""

    note_id: str
    annotator: str
    purpose: Purpose = Purpose.LABEL
    estimated_cost: float = 0.0
    reason: str = ""
    evidence: Evidence = Evidence()


@dataclass(frozen=True, slots=True)
class PlanningInput:
    """All that a round may know. Evaluation notes are never part of it.

    `notes` holds the pool, the annotated notes and those with trusted answers. `history` lists
    finished work, oldest first. `queued` is work handed out and not yet done. `skipped` gives,
    by note id, the people who declined it, and `second_opinions` the notes for which a manager
    asked for one more annotation. `unseen` counts the pool's notes that `notes` leaves out.
    """

    notes: Sequence[Document]
    history: Sequence[Work] = ()
    queued: Sequence[Job] = ()
    skipped: Mapping[str, Set[str]] = field(default_factory=dict)
    second_opinions: Set[str] = frozenset()
    unseen: int = 0


@dataclass(frozen=True, slots=True)
class Policy:
    """How a manager wants the money spent."""

    strategy: str = DEFAULT_STRATEGY
    objective: Objective = Objective.MODEL
    quality_floor: float = 0.0  # nobody gets a note on which their expected F1 (0 to 1) is lower
    minimum_share: float = 0.0  # of a round's jobs, for each person
    double_share: float = 0.0  # of notes, to be labelled twice


class WaitReason(StrEnum):
    """Why a round planned no more."""

    POOL = "pool"  # every note is labelled or queued
    MONEY = "money"
    CAPACITY = "capacity"
    ROUND_SIZE = "round-size"
    NOBODY_SUITS = "nobody-suits"  # the rest is ineligible, skipped, or under the quality floor
    # Only in a live project
    NO_TEAM = "no-team"
    PAUSED = "paused"
    APPROVAL = "approval"
    TARGET = "target"
    PLATEAU = "plateau"
    RESERVE = "reserve"  # the money is held back until queued work shows what it really costs


@dataclass(frozen=True, slots=True)
class Plan:
    """New jobs, the most useful first, and why the other unlabelled notes wait."""

    jobs: tuple[Job, ...]
    waiting: int
    wait_reason: WaitReason
