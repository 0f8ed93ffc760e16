"""How far people agree with each other, and where they and the trusted answers part."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from itertools import combinations
from typing import NamedTuple

from cqaal.corpus import Findings, Span
from cqaal.corpus.facts import PartScores, score_findings
from cqaal.corpus.tokens import tokenize
from cqaal.taggers.tags import spans_to_tags

_Mixup = tuple[str | None, str | None]


class Marking(NamedTuple):
    findings: Findings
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


@dataclass(frozen=True, slots=True)
class PersonScores:
    """Each part of one person's answers. Details count on the entities that both sides have."""

    name: str
    checked: bool  # against trusted answers; else against colleagues, on the other notes
    parts: tuple[PartScores, ...]


class PairwiseAgreement:
    """Takes notes one by one. Two answers are compared on the labels that both were asked for."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._overlaps: dict[tuple[str, str], _Overlap] = defaultdict(_Overlap)
        self._mixups = Counter[tuple[_Mixup, bool]]()
        self._examples: dict[tuple[_Mixup, bool], int] = {}
        self._compared: dict[tuple[str, bool], list[tuple[Findings, Findings]]] = defaultdict(list)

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
                for name, peer in (names, names[::-1]):
                    self._compared[name, False].append(_on_both(answers[peer], answers[name]))
                for mixup in _mixups(first, second):
                    one, other = sorted(mixup, key=lambda label: (label is None, label))
                    self._count(note_key, (one, other), checked=False)
        if trusted is not None:
            for name, answer in answers.items():
                self._compared[name, True].append(_on_both(trusted, answer))
                for mixup in _mixups(*_comparable(trusted, answer)):
                    self._count(note_key, mixup, checked=True)

    def pairs(self) -> tuple[Pair, ...]:
        """Those with the most notes in common first."""
        pairs = (
            Pair(*names, overlap.notes, _f1(overlap), _kappa(overlap.tags))
            for names, overlap in sorted(self._overlaps.items())
        )
        return tuple(sorted(pairs, key=lambda pair: -pair.notes))

    def parts(self) -> tuple[PersonScores, ...]:
        """Nothing while every answer is plain spans."""
        both = (each for pairs in self._compared.values() for pair in pairs for each in pair)
        if all(findings.is_flat for findings in both):
            return ()
        return tuple(
            PersonScores(name, checked, score_findings(*zip(*pairs, strict=True), apart=True))
            for (name, checked), pairs in sorted(self._compared.items())
        )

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
        {span for span in first.findings.spans if span.label in first.asked & second.asked},
        {span for span in second.findings.spans if span.label in first.asked & second.asked},
    )


def _on_both(first: Marking, second: Marking) -> tuple[Findings, Findings]:
    asked = first.asked & second.asked
    return first.findings.with_labels(asked), second.findings.with_labels(asked)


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
