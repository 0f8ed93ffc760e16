"""Outside sources' marks on a project's notes, and whether they beat its own model's."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from cqaal.corpus import Score
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.records import KeyedRecord

ENOUGH_TO_JUDGE = 5  # notes with entities


@dataclass(eq=False, kw_only=True)
class Draft(KeyedRecord):
    note_key: int
    source: str
    marks: PreAnnotation | None  # None where it gave no usable answer


@dataclass(frozen=True, slots=True)
class SourceReport:
    """A source and the project's own model, on the same notes that people have labelled."""

    name: str
    brief: str = ""  # the digest of all that it is told
    notes: int = 0
    score: Score = field(default_factory=Score)
    own_score: Score = field(default_factory=Score)
    unanswered: int = 0
    error: str | None = None  # the last

    @property
    def is_judged(self) -> bool:
        return self.notes >= ENOUGH_TO_JUDGE

    @property
    def lead(self) -> float:
        return self.score.f1 - self.own_score.f1


def preferred(reports: Iterable[SourceReport]) -> list[str]:
    """Those to show in place of the project's own model, the best first, and then the untried."""
    good = [each for each in reports if not each.is_judged or each.lead > 0]
    return [each.name for each in sorted(good, key=lambda e: -e.lead if e.is_judged else 0)]
