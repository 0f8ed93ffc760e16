"""What the pages call the campaign's own values."""

from collections.abc import Mapping
from enum import Enum, StrEnum
from typing import Any, TypeVar

from flask import request
from flask_babel import lazy_gettext as _l
from wtforms import SelectChoice

from cqaal.domain.accounts import Access
from cqaal.domain.activity import Step, WorkerKind
from cqaal.domain.assignments import State
from cqaal.domain.notes import ReviewReason, Trouble
from cqaal.domain.refusals import Obstacle
from cqaal.domain.versions import Scoring
from cqaal.planning.jobs import DEFAULT_STRATEGY, Objective, Purpose, WaitReason
from cqaal.planning.stopping import Stop
from cqaal.reports.review import Voice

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
    Trouble: {
        Trouble.REWRITTEN: _l("Label Studio has another text in its place."),
        Trouble.REFUSED: _l(
            "Label Studio refuses its fields. Check them against the label config."
        ),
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
        Step.PREDICTING: _l("Pre-marking notes"),
    },
    WaitReason: {
        WaitReason.NO_TEAM: _l("No notes are handed out, because nobody in the team is available."),
        WaitReason.PAUSED: _l("Planning is paused. People can finish their queues."),
        WaitReason.APPROVAL: _l("A round waits for your approval."),
        WaitReason.TARGET: _l(
            "Planning has stopped, because the model has reached your target F1."
        ),
        WaitReason.PLATEAU: _l("Planning has stopped, because more labelling has stopped paying."),
        WaitReason.RESERVE: _l(
            "Queues are kept short until the work in them shows what it really costs."
        ),
        WaitReason.POOL: _l("Every note is labelled or in a queue."),
        WaitReason.MONEY: _l(
            "No more notes are handed out, because the budget is spent or committed."
        ),
        WaitReason.CAPACITY: _l("More notes are handed out when a queue has room."),
        WaitReason.ROUND_SIZE: _l("More notes are handed out in the next round."),
        WaitReason.NOBODY_SUITS: _l(
            "Notes wait for the right person: those with room skipped them, "
            "are not eligible, or are not good enough value."
        ),
    },
    Stop: {
        Stop.TARGET: _l("You can stop: the model has reached your target."),
        Stop.BUDGET: _l("The budget is spent."),
        Stop.PLATEAU: _l("Consider stopping: more labelling would add very little."),
    },
    Obstacle: {
        Obstacle.UNUSABLE_NAME: _l("A name has 1 to 100 ordinary characters."),
        Obstacle.NAME_TAKEN: _l("There is an account of that name already."),
        Obstacle.NO_SUCH_ACCOUNT: _l("There is no account of that name."),
        Obstacle.SHORT_PASSWORD: _l("A password has at least 10 characters."),
        Obstacle.WRONG_PASSWORD: _l("The name or the password is wrong."),
        Obstacle.TOO_MANY_ATTEMPTS: _l("Too many attempts. Try again later."),
        Obstacle.LAST_MANAGER: _l("The last manager cannot be removed."),
        Obstacle.LINK_SPENT: _l("This link has been used, or has expired."),
        Obstacle.CLOSED: _l("This assignment is no longer open."),
        Obstacle.DRAFTED: _l("Its annotator has saved a draft, so the note stays with them."),
        Obstacle.IN_HAND: _l(
            "Its annotator is at work and probably has this note open. Try again in 15 minutes."
        ),
        Obstacle.UNAVAILABLE: _l("That person is away, or not in the team."),
        Obstacle.INELIGIBLE: _l("This note may not be given to that person."),
        Obstacle.HAD_IT: _l("That person has this note already, or has seen it."),
        Obstacle.OVER_BUDGET: _l("That would pass the budget."),
        Obstacle.NOT_ANNOTATED: _l(
            "A second opinion is for a note that has an annotation and no trusted answer."
        ),
        Obstacle.NOBODY_LEFT: _l("Nobody else in the team may be given this note."),
        Obstacle.BAD_SPANS: _l("The labels have changed, or an entity does not fit. Look again."),
        Obstacle.CHANGED_MEANWHILE: _l(
            "Somebody changed this note while you had it open. Your answer is kept below: "
            "compare it, and save again."
        ),
        Obstacle.SAME_PERSON: _l("Choose two different people."),
        Obstacle.TOO_FEW_NOTES: _l("There are not that many untouched notes for these two."),
        Obstacle.TOO_FEW_SETTLED: _l("Settle more notes first: one of the parts would be empty."),
        Obstacle.NOT_ASKED: _l("The label config has changed again. Look again."),
        Obstacle.NOT_A_RENAME: _l("The label config has changed again. Look again."),
        Obstacle.NO_MODEL_FILES: _l("That version's files are no longer kept."),
        Obstacle.NOTHING_TO_EXPORT: _l("There are no such notes to export yet."),
    },
}

SHARES = ("quality_floor", "minimum_share", "double_share")
"""The fields of a policy that are kept from 0 to 1, and shown as percentages."""

STRATEGY_NAMES = {
    DEFAULT_STRATEGY: _l("Best value for money (recommended)"),
    "cqaal": _l("cqaal: the paper's rule"),
    "ceal": _l("ceal: the paper's nearest rival"),
    "aq": _l("aq: uncertain notes, best annotator"),
    "rq": _l("rq: random notes, best annotator"),
    "ac": _l("ac: uncertain notes, cheapest annotator"),
    "rc": _l("rc: random notes, cheapest annotator"),
    "uncertain": _l("Uncertain notes, in turn"),
    "certain": _l("Certain notes, in turn"),
    "random": _l("Random notes, in turn"),
}
MODEL_TITLES = {
    "bigru-crf": _l("BiGRU-CRF (fast, recommended)"),
    "bilstm-crf": "BiLSTM-CRF",
    "rdcnn-crf": "RD-CNN-CRF",
    "bert-crf": _l("BERT-CRF (slow to train)"),
}
FORMAT_TITLES = {
    "jsonl": _l("JSON Lines (keeps everything)"),
    "conll": "CoNLL",
    "brat": "brat",
    "ccks": "CCKS",
    "label-studio": "Label Studio",
}


def choices(titles: Mapping[Any, object]) -> list[SelectChoice]:
    return [SelectChoice(str(value), title) for value, title in titles.items()]


def member_asked(kind: type[Choice], name: str) -> Choice | None:
    """The member that the query names, if it names one."""
    return request.args.get(name, type=kind)
