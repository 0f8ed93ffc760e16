"""Sentences that depend on the data, built from its figures so that they can be translated."""

from flask_babel import lazy_gettext as _l

from cqaal.corpus.metrics import ENOUGH_NOTES
from cqaal.domain.assignments import Assignment
from cqaal.domain.measurements import SAVED_MODEL, Measurement
from cqaal.domain.versions import Scoring
from cqaal.planning.jobs import WaitReason
from cqaal.planning.stopping import Advice
from cqaal.quality.pairwise import Confusion
from cqaal.services.models import pre_annotator_failure
from cqaal.web.pages.context import context, project
from cqaal.web.pages.display import label_title, money, number, word
from cqaal.web.pages.language import gettext as _

_MODEL_NAMES = {
    "ngram-crf": "N-gram CRF",
    "bigru-crf": "BiGRU-CRF",
    "bilstm-crf": "BiLSTM-CRF",
    "rdcnn-crf": "RD-CNN-CRF",
    "bert-crf": "BERT-CRF",
    SAVED_MODEL: _l("Your saved model"),
}

# By the values of `Cause`.
CAUSES = {
    "teaches": _l("The model is unsure of phrases here that are common in the pool."),
    "unsure": _l("The model is unsure of this note."),
    "sure": _l("The model is sure of this note."),
    "random": _l("The note was drawn at random."),
    "cold-start": _l("There was no model yet, so the note was picked for variety."),
    "fits-corpus": _l("The note fits the money for labelling the corpus."),
    "doubtful": _l("The labels that it has are doubtful."),
    "best-value": _l("This person is the best value for it, at an expected F1 of %(f1)s."),
    "best-record": _l("For the price, this person has the best record on similar notes."),
    "most-accurate": _l("Nobody is known to be more accurate than this person."),
    "cheapest": _l("Nobody is cheaper than this person."),
    "in-turn": _l("It was this person's turn."),
    "untested": _l("Little is known of this person yet, so the work is shared out."),
    "next-best": _l("The first choice had no room, or cost too much."),
    "trial": _l("This person is new, and gets a note to show their work."),
    "minimum-share": _l("This person is below the minimum share of the work."),
    "first-check": _l("This person has not yet been measured against a trusted answer."),
    "close-call": _l("One more check could change whether this person is the best value."),
    "paper-check": _l("This strategy has everyone label the trusted notes."),
    "spot-check": _l("A spot check keeps the estimate of this person's skill current."),
    "requested": _l("A manager asked for a second opinion. The expected F1 is %(f1)s."),
    "double": _l("A share of the notes is labelled twice. The expected F1 is %(f1)s."),
}


def why_assigned(assignment: Assignment) -> str:
    if assignment.assigned_by and not assignment.evidence.candidates:
        return _(
            "%(manager)s chose this person. The note gets no hints.", manager=assignment.assigned_by
        )
    if assignment.assigned_by:
        return _("%(manager)s moved the note to this person.", manager=assignment.assigned_by)
    if not assignment.evidence.candidates:
        return _("This note is held out from training, and is labelled without hints.")
    chosen = assignment.evidence.candidates[0]
    f1 = "\N{NO-BREAK SPACE}".join([number(100 * chosen.quality), "±", number(100 * chosen.spread)])
    sentences = (str(CAUSES[cause]) % {"f1": f1} for cause in assignment.evidence.causes)
    return " ".join(sentences).replace("。 ", "。")


def why_waiting() -> str | None:
    """Why the last round handed out no more."""
    if project().options.paused:
        return word(WaitReason.PAUSED)
    reasons = {
        str(reason): reason
        for reason in (*WaitReason, *WaitReason)
        if reason is not WaitReason.PAUSED
    }
    reason = reasons.get(project().waiting_reason or "")
    return reason and word(reason)


def advice_on_stopping(advice: Advice) -> tuple[str, str | None]:
    """A verdict, and the forecast behind it."""
    if advice.forecast is None:
        unknown = _(
            "It is too early to tell. That takes three models, each scored on %(number)s or more "
            "notes with entities.",
            number=ENOUGH_NOTES,
        )
        return word(advice.stop) if advice.stop else unknown, None
    gain, low, high = (number(points, 1) for points in advice.forecast)
    forecast = _(
        "Another %(money)s should add about %(gain)s points of F1, "
        "likely between %(low)s and %(high)s.",
        money=money(advice.next_sum),
        gain=gain,
        low=low,
        high=high,
    )
    verdict = word(advice.stop) if advice.stop else _("More labelling may still pay.")
    return verdict, forecast if advice.next_sum else None


def what_was_measured(measurement: Measurement) -> str:
    model = _MODEL_NAMES[measurement.model]
    notes = _("not counted") if measurement.notes is None else number(measurement.notes)
    if measurement.scoring is Scoring.CROSS_VALIDATION:
        return _("%(model)s, cross-validated. Notes: %(number)s", model=model, number=notes)
    return _("%(model)s, on evaluation notes: %(number)s", model=model, number=notes)


def why_no_pre_annotator() -> str | None:
    cause = pre_annotator_failure(context())
    return cause and _(
        "The pre-annotator that you chose could not be used, so the fast model marks the notes. "
        "Retrain now, on Models, tries again. The cause: %(cause)s",
        cause=cause,
    )


def what_was_confused(confusion: Confusion) -> str:
    expected, marked = (
        label and label_title(label) for label in (confusion.expected, confusion.marked)
    )
    if expected == marked:
        return _("%(label)s: different edges", label=expected)
    if not confusion.checked and marked is None:
        return _("%(label)s: marked by one person only", label=expected)
    if not confusion.checked:
        return _("%(one)s for one person, %(other)s for another", one=expected, other=marked)
    if marked is None:
        return _("%(label)s: missed", label=expected)
    if expected is None:
        return _("%(label)s: marked where there is none", label=marked)
    return _("%(right)s marked as %(wrong)s", right=expected, wrong=marked)
