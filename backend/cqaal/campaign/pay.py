"""What an annotation costs."""

from cqaal.campaign.records import Annotation
from cqaal.campaign.team import Annotator

# Label Studio's clock runs on in a tab left open. This is several times a slow reader's need.
_MOST_SECONDS_TO_OPEN = 300
_MOST_SECONDS_A_CHARACTER = 1.5


def most_paid_seconds(text: str) -> float:
    return _MOST_SECONDS_TO_OPEN + _MOST_SECONDS_A_CHARACTER * len(text)


def settle(annotation: Annotation, text: str) -> None:
    """Price the annotation at its own rate. Edits add time; doing a note again adds no fee."""
    capped = min(annotation.raw_seconds or 0.0, most_paid_seconds(text))
    annotation.paid_seconds = max(annotation.paid_seconds, capped)
    terms = Annotator(annotation.annotator, annotation.hourly_rate, annotation.per_task)
    annotation.amount = terms.price(annotation.paid_seconds)
