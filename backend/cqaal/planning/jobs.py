"""What planning is told, and what it answers."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from enum import StrEnum

from cqaal.corpus import Document
from cqaal.messages import N_, Explained
from cqaal.quality.work import Work

DEFAULT_STRATEGY = "value"
DRAFT_FLOOR = 0.5  # a mark that is more likely wrong than right costs more time than it saves


class Purpose(StrEnum):
    LABEL = "label"
    CALIBRATION = "calibration"
    SECOND_OPINION = "second-opinion"


class Objective(StrEnum):
    MODEL = "model"
    CORPUS = "corpus"


class Reason(Explained):
    """The sentences that say why a job was given."""

    # Why this note
    TEACHES = "teaches", N_("The model is unsure of phrases here that are common in the pool.")
    UNSURE = "unsure", N_("The model is unsure of this note.")
    SURE = "sure", N_("The model is sure of this note.")
    RANDOM = "random", N_("This note was drawn at random.")
    COLD_START = (
        "cold-start",
        N_("Cold start: there is no model yet, so this note was picked for variety."),
    )
    FITS_CORPUS = "fits-corpus", N_("This note fits the money for labelling the corpus.")
    DOUBTFUL = "doubtful", N_("The labels that this note has are doubtful.")
    # Why this person
    BEST_VALUE = "best-value", N_("%(name)s is the best value for it: expected F1 %(f1)s.")
    BEST_RECORD = (
        "best-record",
        N_("%(name)s has the best record on similar trusted notes for the price."),
    )
    MOST_ACCURATE = "most-accurate", N_("Nobody is known to be more accurate than %(name)s.")
    CHEAPEST = "cheapest", N_("Nobody is cheaper than %(name)s.")
    IN_TURN = "in-turn", N_("It is %(name)s's turn.")
    UNTESTED = "untested", N_("Little is known of %(name)s yet, so the work is shared out.")
    NEXT_BEST = (
        "next-best",
        N_("The first choice had no room or cost too much, so it goes to %(name)s."),
    )
    TRIAL = "trial", N_("%(name)s is new, and gets a note to show their work.")
    MINIMUM_SHARE = "minimum-share", N_("%(name)s is below the minimum share of the work.")
    # Why this check
    FIRST_CHECK = "first-check", N_("%(name)s has not yet been measured against a trusted answer.")
    MODEL_CHECK = "model-check", N_("%(name)s must first prove itself on trusted notes.")
    PAPER_CHECK = (
        "paper-check",
        N_("This strategy has everyone label the trusted notes, %(name)s too."),
    )
    SKIPPED = "skipped", N_("A colleague passed this note on, so it goes to %(name)s.")
    SECOND_CHANCE = (
        "second-chance",
        N_("%(name)s has had no work for a while, and is measured again."),
    )
    REQUESTED = (
        "requested",
        N_("A manager asked for a second opinion. %(name)s's expected F1 is %(f1)s."),
    )
    DOUBLE = (
        "double",
        N_("A share of the notes is labelled twice. %(name)s's expected F1 is %(f1)s."),
    )
    # Only in stored assignments
    CLOSE_CALL = "close-call", N_("One more check could change whether %(name)s is the best value.")
    SPOT_CHECK = "spot-check", N_("A spot check keeps the estimate of %(name)s's skill current.")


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
    causes: tuple[Reason, ...] = ()  # in order; stored under this name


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


class WaitReason(Explained):
    """Why a round planned no more."""

    POOL = "pool", N_("Every note is labelled or handed out.")
    MONEY = "money", N_("The money is spent or committed.")
    CAPACITY = "capacity", N_("The people who suit the waiting notes have full queues.")
    ROUND_SIZE = "round-size", N_("The round is full.")
    NOBODY_SUITS = (
        "nobody-suits",
        N_(
            "Notes wait for the right person: those with room skipped them, "
            "are not eligible, or are not good enough value."
        ),
    )
    # Only in a live project
    NO_TEAM = "no-team", N_("No notes are handed out, because nobody in the team is available.")
    PAUSED = "paused", N_("Planning is paused. People can finish their queues.")
    APPROVAL = "approval", N_("A round waits for your approval.")
    TARGET = "target", N_("Planning has stopped, because the model has reached your target F1.")
    PLATEAU = "plateau", N_("Planning has stopped, because more labelling has stopped paying.")
    SET_ASIDE = (
        "set-aside",
        N_(
            "The money that is left is set aside for the gold set and for review. "
            "You can free it in Set-up."
        ),
    )
    RESERVE = (
        "reserve",
        N_("Queues are kept short until the work in them shows what it really costs."),
    )


@dataclass(frozen=True, slots=True)
class Plan:
    """New jobs, the most useful first, and why the other unlabelled notes wait."""

    jobs: tuple[Job, ...]
    waiting: int
    wait_reason: WaitReason
