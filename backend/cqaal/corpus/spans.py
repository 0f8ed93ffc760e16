"""Spans: entities as a flat tagger sees them."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple


class Span(NamedTuple):
    """One entity. Offsets count code points, and `end` is excluded."""

    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


Spans = tuple[Span, ...]


def without_overlaps(spans: Iterable[Span]) -> Spans:
    """The spans in text order. Of two that overlap the longer stays, then the earlier."""
    ordered = sorted(spans)
    if all(first.end <= second.start for first, second in pairwise(ordered)):
        return tuple(ordered)
    kept: list[Span] = []
    taken: set[int] = set()
    for span in sorted(ordered, key=lambda span: (span.start - span.end, span)):
        positions = range(span.start, span.end)
        if taken.isdisjoint(positions):
            taken.update(positions)
            kept.append(span)
    return tuple(sorted(kept))


def disputes(first: Iterable[Span], second: Iterable[Span]) -> list[list[Span]]:
    """The spans that only one of two labellings has, in text order and in runs that overlap."""
    runs: list[list[Span]] = []
    for span in sorted(set(first) ^ set(second)):
        if runs and any(span.overlaps(other) for other in runs[-1]):
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs


def trimmed(span: Span, text: str) -> Span | None:
    """The span without white space at its edges, or `None` if nothing else is in it."""
    mention = text[span.start : span.end]
    start = span.end - len(mention.lstrip())
    end = span.start + len(mention.rstrip())
    return Span(start, end, span.label) if start < end else None
