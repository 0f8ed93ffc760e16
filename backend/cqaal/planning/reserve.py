"""The money that is kept for the gold set and for review, before any other note is bought."""

from dataclasses import dataclass
from statistics import fmean

from cqaal.planning.team import Team

GOLD_NOTES = 40  # half of them for evaluation are the fewest that give a score with a bound
REVIEWED_SHARE = 0.1  # of the other tasks
REVIEW_TIME = 0.5  # of the time that labelling a note takes
_GOLD_SHARE = 0.25  # the most, of the budget and of the notes


@dataclass(frozen=True, slots=True)
class Reserve:
    gold_notes: int = 0
    gold: float = 0.0  # for two people to label each
    review: float = 0.0  # of those, and of other notes

    @property
    def total(self) -> float:
        return self.gold + self.review


def reserve_for(team: Team, gold_notes: int, notes: int, note_seconds: float) -> Reserve:
    """Gold takes two people, and is priced at the dearest. Review is free with no paid reviewer.

    `notes` counts the pool's whole notes, and `note_seconds` is the usual time for one.
    """
    prices = sorted(person.price(note_seconds) for person in team.annotators)
    if team.budget is None or not prices:
        return Reserve()
    reviewing = max((each.price(REVIEW_TIME * note_seconds) for each in team.reviewers), default=0)
    labelling = sum(prices[-2:])
    affordable = team.budget / (labelling + reviewing) if labelling + reviewing else notes
    count = int(min(gold_notes, _GOLD_SHARE * min(affordable, notes))) if len(prices) > 1 else 0
    rest, checking = team.budget - count * (labelling + reviewing), REVIEWED_SHARE * reviewing
    tasks = min(rest / (fmean(prices) + checking), notes) if checking else 0
    return Reserve(count, count * labelling, count * reviewing + tasks * checking)
