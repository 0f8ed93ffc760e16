"""Sentences that depend on the data, built from its figures so that they can be translated."""

from flask_babel import gettext as _

from cqaal.campaign.jobs import Shortfall
from cqaal.campaign.planning import Advice
from cqaal.campaign.records import Assignment, Halt
from cqaal.campaign.reports.source import Confusion
from cqaal.web.pages.context import project
from cqaal.web.pages.display import label_title, money, number, word


def why_assigned(assignment: Assignment) -> str:
    if assignment.assigned_by and not assignment.evidence.candidates:
        return _(
            "%(manager)s chose this person. The note gets no hints.", manager=assignment.assigned_by
        )
    if assignment.assigned_by:
        return _("%(manager)s moved the note to this person.", manager=assignment.assigned_by)
    if not assignment.evidence.candidates:
        return _("This note is held out from training, and is labelled without hints.")
    return assignment.reason


def why_waiting() -> str | None:
    """Why the last round handed out no more."""
    if project().options.paused:
        return word(Halt.PAUSED)
    reasons = {str(reason): reason for reason in (*Halt, *Shortfall) if reason is not Halt.PAUSED}
    reason = reasons.get(project().waiting_reason or "")
    return reason and word(reason)


def advice_on_stopping(advice: Advice) -> tuple[str, str | None]:
    """A verdict, and the forecast behind it."""
    if advice.forecast is None:
        unknown = _("It is too early to tell. A forecast needs three scored models.")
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
