"""Strict entity precision, recall and F1."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cqaal.corpus.documents import Span

MATCHING_RULE = "strict: start, end and label must all match"


@dataclass(frozen=True, slots=True)
class Score:
    """Entity counts, and the percentages that follow. A share of nothing is 0, as in seqeval."""

    correct: int = 0
    predicted: int = 0
    true: int = 0

    @property
    def precision(self) -> float:
        return _percent(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _percent(self.correct, self.true)

    @property
    def f1(self) -> float:
        return _percent(2 * self.correct, self.predicted + self.true)


@dataclass(frozen=True, slots=True)
class Scores:
    """The micro average, and one score for each label that either side used."""

    overall: Score
    by_label: Mapping[str, Score]


def score_spans(true: Iterable[Iterable[Span]], predicted: Iterable[Iterable[Span]]) -> Scores:
    """Compare two labellings of the same notes, note by note, under `MATCHING_RULE`."""
    matched, found, expected = Counter[str](), Counter[str](), Counter[str]()
    for answer, guess in zip(map(set, true), map(set, predicted), strict=True):
        matched.update(span.label for span in answer & guess)
        found.update(span.label for span in guess)
        expected.update(span.label for span in answer)
    return Scores(
        overall=Score(matched.total(), found.total(), expected.total()),
        by_label={
            label: Score(matched[label], found[label], expected[label])
            for label in sorted(found | expected)
        },
    )


def _percent(part: int, whole: int) -> float:
    return 100 * part / whole if whole else 0.0
