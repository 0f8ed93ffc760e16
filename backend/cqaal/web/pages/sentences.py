"""Sentences that depend on the data, built from its figures so that they can be translated."""

from cqaal.corpus.metrics import ENOUGH_NOTES
from cqaal.domain.annotations import Annotation
from cqaal.domain.assignments import Assignment
from cqaal.domain.imports import Import
from cqaal.domain.measurements import Measurement
from cqaal.domain.notes import Answer
from cqaal.domain.versions import Scoring
from cqaal.planning.jobs import Reason, WaitReason
from cqaal.planning.stopping import Advice
from cqaal.quality.pairwise import Confusion
from cqaal.services.models import pre_annotator_failure
from cqaal.web.pages.causes import cause
from cqaal.web.pages.context import context, project
from cqaal.web.pages.display import label_title, money, number, person, word
from cqaal.web.pages.language import gettext as _
from cqaal.web.pages.words import model_title


def why_assigned(assignment: Assignment) -> str:
    if assignment.evidence.causes == (Reason.MODEL_CHECK,) and not assignment.assigned_by:
        return _(Reason.MODEL_CHECK.sentence, name=assignment.annotator)
    if assignment.assigned_by and not assignment.evidence.candidates:
        return _("%(manager)s chose this person.", manager=person(assignment.assigned_by))
    if not assignment.evidence.candidates:
        return _("This note is held out from training, and is not pre-annotated.")
    chosen = assignment.evidence.candidates[0]
    f1 = "\N{NO-BREAK SPACE}".join([number(100 * chosen.quality), "±", number(100 * chosen.spread)])
    sentences = (
        _(each.sentence, name=chosen.annotator, f1=f1) for each in assignment.evidence.causes
    )
    planned = " ".join(sentences).replace("。 ", "。")
    if not assignment.assigned_by:
        return planned
    return _(
        "%(manager)s moved the note to this person. As planned: %(reason)s",
        manager=person(assignment.assigned_by),
        reason=planned,
    )


def what_happened(event: Import | Assignment | Annotation | Answer) -> str:
    """To a note."""
    if isinstance(event, Import):
        return _(
            "%(name)s imported it from %(file)s", name=person(event.actor), file=event.name or "–"
        )
    if isinstance(event, Assignment):
        return _("Given to %(name)s", name=event.annotator)
    if isinstance(event, Annotation):
        return _("%(name)s: %(value)s", name=person(event.annotator), value=word(event.outcome))
    source = (
        word(event.source) if event.findings is not None else _("The trusted answer was lifted")
    )
    return (
        _("%(name)s: %(value)s", name=person(event.actor), value=source) if event.actor else source
    )


def why_waiting() -> str | None:
    """Why the last round handed out no more."""
    if project().options.archived or project().missing:
        return None
    if project().options.paused:
        return word(WaitReason.PAUSED)
    reason = project().waiting_reason
    # These two are told from the project as it is now, and not as the last round found it.
    is_stale = reason in (WaitReason.PAUSED, WaitReason.APPROVAL)
    return word(WaitReason(reason)) if reason and not is_stale else None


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
    model = model_title(measurement.model)
    notes = _("not counted") if measurement.notes is None else number(measurement.notes)
    if measurement.scoring is Scoring.CROSS_VALIDATION:
        return _("%(model)s, cross-validated. Notes: %(number)s", model=model, number=notes)
    return _("%(model)s. Number of evaluation notes: %(number)s", model=model, number=notes)


def why_no_pre_annotator() -> str | None:
    failure = pre_annotator_failure(context())
    return failure and _(
        "The pre-annotator that you chose could not be used, so the fast model marks the notes. "
        "Retrain now, on Models, tries again. The cause: %(cause)s",
        cause=cause(failure),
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
