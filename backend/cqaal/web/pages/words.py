"""What the pages call the domain's own values."""

from collections.abc import Mapping
from enum import Enum, StrEnum
from typing import Any, TypeVar

from flask import request
from flask_babel import lazy_gettext as _l
from wtforms import SelectChoice

from cqaal.corpus.formats.registry import FORMATS, WRITE_FORMATS
from cqaal.domain.accounts import Access
from cqaal.domain.activity import Step, WorkerKind
from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import State
from cqaal.domain.background import JobState
from cqaal.domain.measurements import POOLED, SAVED_MODEL, TAUGHT
from cqaal.domain.notes import NoteStage, ReviewReason, Source
from cqaal.domain.versions import Scoring, Slip
from cqaal.planning.jobs import Objective, Purpose
from cqaal.planning.strategies import STRATEGIES, strategy_named
from cqaal.reports.review import Voice
from cqaal.taggers import MODEL_NAMES

Choice = TypeVar("Choice", bound=StrEnum)

# By type first, since members of two string enumerations can be equal.
WORDS: Mapping[type[Enum], Mapping[Any, object]] = {
    Access: {Access.MANAGER: _l("Manager"), Access.REVIEWER: _l("Reviewer")},
    Purpose: {
        Purpose.LABEL: _l("Labelling"),
        Purpose.CALIBRATION: _l("Calibration"),
        Purpose.SECOND_OPINION: _l("Second opinion"),
    },
    Objective: {
        Objective.MODEL: _l("The best model"),
        Objective.CORPUS: _l("The best labelled corpus"),
    },
    State: {
        State.PROPOSED: _l("To approve"),
        State.QUEUED: _l("In the queue"),
        State.DONE: _l("Done"),
        State.SKIPPED: _l("Skipped"),
        State.TAKEN: _l("Done by another"),
        State.ABANDONED: _l("Left undone"),
        State.RELEASED: _l("Taken back"),
        State.OVERRULED: _l("Reassigned"),
        State.REJECTED: _l("Rejected"),
    },
    NoteStage: {
        NoteStage.WAITING: _l("Waiting"),
        NoteStage.PROPOSED: _l("To approve"),
        NoteStage.QUEUED: _l("Handed out"),
        NoteStage.ANNOTATED: _l("Annotated"),
        NoteStage.TRUSTED: _l("Trusted answer"),
        NoteStage.GOLD: _l("Gold set"),
        NoteStage.EVALUATION: _l("Evaluation"),
        NoteStage.SET_ASIDE: _l("Set aside"),
    },
    Outcome: {
        Outcome.SUBMITTED: _l("Submitted"),
        Outcome.SKIPPED: _l("Skipped"),
        Outcome.DELETED: _l("Discarded"),
        Outcome.UNPLANNED: _l("Work that nobody planned"),
        Outcome.REVIEWED: _l("Reviewed"),
    },
    Source: {
        Source.IMPORT: _l("Trusted answer, from a file"),
        Source.REVIEW: _l("Settled in Review"),
        Source.GROUND_TRUTH: _l("Trusted answer, starred in Label Studio"),
        Source.PARENT: _l("Trusted answer, from its whole note"),
        Source.RENAME: _l("Renamed a label"),
        Source.UNKNOWN: _l("Trusted answer"),
    },
    Slip: {
        Slip.MISSED: _l("Missed"),
        Slip.INVENTED: _l("Marked where there is none"),
        Slip.EDGES: _l("Different edges"),
        Slip.LABEL: _l("Wrong label"),
    },
    JobState: {
        JobState.WAITING: _l("Waiting"),
        JobState.RUNNING: _l("Running"),
        JobState.DONE: _l("Done"),
        JobState.FAILED: _l("Failed"),
        JobState.CANCELLED: _l("Discarded"),
    },
    ReviewReason: {
        ReviewReason.FLAGGED: _l("Flagged"),
        ReviewReason.DISAGREEMENT: _l("Disagreement"),
        ReviewReason.LIKELY_MISTAKE: _l("Likely mistake"),
        ReviewReason.GOLD: _l("Gold set"),
        ReviewReason.EVALUATION: _l("Evaluation note"),
    },
    Voice: {
        Voice.TRUSTED: _l("Trusted answer"),
        Voice.ANNOTATOR: _l("Annotator"),
        Voice.MODEL: _l("Model"),
    },
    Scoring: {
        Scoring.EVALUATION: _l("On the evaluation notes"),
        Scoring.CROSS_VALIDATION: _l("Cross-validated on bought labels"),
    },
    WorkerKind: {
        WorkerKind.QUEUES: _l("Queues"),
        WorkerKind.TRAINING: _l("Training"),
        WorkerKind.JOBS: _l("Imports and exports"),
    },
    Step: {
        Step.IDLE: _l("Nothing to do"),
        Step.SYNCING: _l("Reading Label Studio"),
        Step.PLANNING: _l("Planning a round"),
        Step.WRITING_QUEUES: _l("Filling the queues"),
        Step.TRAINING: _l("Training a model"),
        Step.SCORING: _l("Ranking the notes"),
        Step.ASKING: _l("Asking outside models"),
        Step.PREDICTING: _l("Pre-marking notes"),
    },
}

SHARES = ("quality_floor", "minimum_share", "double_share")
"""The fields of a policy that are kept from 0 to 1, and shown as percentages."""

STRATEGY_NAMES = {name: _l(strategy_named(name).title) for name in STRATEGIES}
_MODEL_TITLES = {
    "ngram-crf": "N-gram CRF",
    "bigru-crf": "BiGRU-CRF",
    "bilstm-crf": "BiLSTM-CRF",
    "rdcnn-crf": "RD-CNN-CRF",
    POOLED: _l("BiGRU-CRF with the pool"),
    TAUGHT: _l("BiGRU-CRF with a teacher"),
    SAVED_MODEL: _l("Your saved model"),
}


def model_title(name: str) -> object:
    return _MODEL_TITLES.get(name, name.upper())


MODEL_CHOICES = {name: model_title(name) for name in MODEL_NAMES} | {
    "bigru-crf": _l("BiGRU-CRF (fast, recommended)"),
    "bert-crf": _l("BERT-CRF (slow to train)"),
}
FORMAT_TITLES = {name: FORMATS[name].title for name in WRITE_FORMATS} | {
    "jsonl": _l("JSON Lines (keeps everything)"),
    "parquet": _l("Parquet (keeps everything)"),
}


def choices(titles: Mapping[Any, object]) -> list[SelectChoice]:
    return [SelectChoice(str(value), title) for value, title in titles.items()]


def member_asked(kind: type[Choice], name: str) -> Choice | None:
    """The member that the query names, if it names one."""
    return request.args.get(name, type=kind)
