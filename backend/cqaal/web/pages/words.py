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
from cqaal.domain.assignments import State
from cqaal.domain.measurements import POOLED, SAVED_MODEL, TAUGHT
from cqaal.domain.notes import ReviewReason
from cqaal.domain.versions import Scoring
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
    WorkerKind: {WorkerKind.QUEUES: _l("Queues"), WorkerKind.TRAINING: _l("Training")},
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
