"""How far people agree with each other, and where they and the trusted answers part."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from cqaal.corpus import Span, Spans
from cqaal.corpus.tokens import tokenize
from cqaal.taggers.tags import spans_to_tags

_Mixup = tuple[str | None, str | None]


class Marking(NamedTuple):
    spans: Spans
    asked: Set[str]  # the labels that the project had at the time


@dataclass(slots=True)
class _Overlap:
    notes: int = 0
    matched: int = 0
    marked: int = 0
    tags: Counter[tuple[int, int]] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Pair:
    """How two people agree on the notes that both labelled."""

    first: str
    second: str
    notes: int
    f1: float | None  # a percentage; None where neither marked anything
    kappa: float | None  # None where both gave every token the same one tag


@dataclass(frozen=True, slots=True)
class Confusion:
    """How often `marked` stood where `expected` was: in the trusted answer, or a colleague's.

    `None` is no entity, and the same label twice means other edges.
    """

    expected: str | None
    marked: str | None
    checked: bool  # against a trusted answer; between colleagues the order means nothing
    count: int
    note_key: int  # an example


class PairwiseAgreement:
    """Takes notes one by one. Two answers are compared on the labels that both were asked for."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._overlaps: dict[tuple[str, str], _Overlap] = defaultdict(_Overlap)
        self._mixups = Counter[tuple[_Mixup, bool]]()
        self._examples: dict[tuple[_Mixup, bool], int] = {}

    def add(
        self, note_key: int, text: str, answers: Mapping[str, Marking], trusted: Marking | None
    ) -> None:
        offsets = tokenize(text)
        for names in combinations(sorted(answers), 2):
            first, second = _comparable(answers[names[0]], answers[names[1]])
            overlap = self._overlaps[names]
            overlap.notes += 1
            overlap.matched += len(first & second)
            overlap.marked += len(first) + len(second)
            tags = (spans_to_tags(each, offsets, self._labels).tolist() for each in (first, second))
            overlap.tags.update(zip(*tags, strict=True))
            if trusted is None:
                for mixup in _mixups(first, second):
                    one, other = sorted(mixup, key=lambda label: (label is None, label))
                    self._count(note_key, (one, other), checked=False)
        if trusted is not None:
            for answer in answers.values():
                for mixup in _mixups(*_comparable(trusted, answer)):
                    self._count(note_key, mixup, checked=True)

    def pairs(self) -> tuple[Pair, ...]:
        """Those with the most notes in common first."""
        pairs = (
            Pair(*names, overlap.notes, _f1(overlap), _kappa(overlap.tags))
            for names, overlap in sorted(self._overlaps.items())
        )
        return tuple(sorted(pairs, key=lambda pair: -pair.notes))

    def confusions(self, most: int) -> tuple[Confusion, ...]:
        return tuple(
            Confusion(*mixup, checked, count, self._examples[mixup, checked])
            for (mixup, checked), count in self._mixups.most_common(most)
        )

    def _count(self, note_key: int, mixup: _Mixup, *, checked: bool) -> None:
        checked |= mixup[0] == mixup[1]  # other edges are the same fault, whoever was right
        self._mixups[mixup, checked] += 1
        self._examples[mixup, checked] = note_key


def _comparable(first: Marking, second: Marking) -> tuple[set[Span], set[Span]]:
    return (
        {span for span in first.spans if span.label in first.asked & second.asked},
        {span for span in second.spans if span.label in first.asked & second.asked},
    )


def _mixups(expected: Set[Span], marked: Set[Span]) -> Iterator[_Mixup]:
    unmatched = sorted(marked - expected)
    explained = set()
    for span in sorted(expected - marked):
        over = [other for other in unmatched if span.overlaps(other)]
        explained.update(over)
        yield span.label, over[0].label if over else None
    yield from ((None, span.label) for span in unmatched if span not in explained)


def _f1(overlap: _Overlap) -> float | None:
    return 200 * overlap.matched / overlap.marked if overlap.marked else None


def _kappa(tags: Counter[tuple[int, int]]) -> float | None:
    """Cohen's, over the tokens' BIO tags."""
    from sklearn.metrics import cohen_kappa_score  # slow to import

    if len({tag for pair in tags for tag in pair}) < 2:
        return None
    return float(cohen_kappa_score(*zip(*tags, strict=True), sample_weight=list(tags.values())))
