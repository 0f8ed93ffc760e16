"""The ledger: what work costs, and on which day's pay sheet it stands."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.project import Project
from cqaal.domain.records import KeyedRecord
from cqaal.planning.team import Annotator

# Label Studio's clock runs on in a tab left open. This is several times a slow reader's need.
_MOST_SECONDS_TO_OPEN = 300
_MOST_SECONDS_A_CHARACTER = 1.5


@dataclass(eq=False, kw_only=True)
class Payment(KeyedRecord):
    """An entry in the ledger, which is never changed: for a job, or for time added by an edit."""

    annotation_key: int
    is_edit: bool
    worked: datetime
    booked: datetime  # `worked`, unless that period's pay sheet had been downloaded
    raw_seconds: float
    paid_seconds: float
    hourly_rate: float | None
    per_task: float | None
    amount: float


class PaidWork(NamedTuple):
    payment: Payment
    annotator: str
    note_id: str | None  # None once the note is erased
    outcome: Outcome


def most_paid_seconds(text: str) -> float:
    return _MOST_SECONDS_TO_OPEN + _MOST_SECONDS_A_CHARACTER * len(text)


def payable_seconds(annotation: Annotation, text: str) -> float:
    """Edits add time, and nothing takes any away."""
    return max(annotation.paid_seconds, min(annotation.raw_seconds or 0, most_paid_seconds(text)))


def amount_due(annotation: Annotation, text: str) -> float:
    """At the annotation's own rate, less what it has been paid: doing it again adds no fee."""
    terms = Annotator(annotation.annotator, annotation.hourly_rate, annotation.per_task)
    return max(terms.price(payable_seconds(annotation, text)) - annotation.amount, 0.0)


def pay(
    project: Project, annotation: Annotation, text: str, worked: datetime, now: datetime
) -> list[Payment]:
    """Pay what is due. Returns the ledger's new entry, if any, for the caller to store."""
    amount, seconds = amount_due(annotation, text), payable_seconds(annotation, text)
    has_rate = annotation.hourly_rate is not None or annotation.per_task is not None
    added = seconds - annotation.paid_seconds
    closed = project.pay_closed or worked
    payment = Payment(
        annotation_key=annotation.key,
        is_edit=bool(annotation.amount or annotation.paid_seconds),
        worked=worked,
        booked=worked if worked >= closed else max(now, closed),
        raw_seconds=max((annotation.raw_seconds or 0) - annotation.paid_seconds, 0),
        paid_seconds=added,
        hourly_rate=annotation.hourly_rate,
        per_task=annotation.per_task,
        amount=amount,
    )
    annotation.paid_seconds, annotation.pending = seconds, False
    annotation.amount += amount
    return [payment] if has_rate and (amount or added) else []
