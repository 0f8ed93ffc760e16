"""Notes and the entities marked in them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import Any, NamedTuple


class Span(NamedTuple):
    """One entity. Offsets count code points, and `end` is excluded."""

    start: int
    end: int
    label: str

    def overlaps(self, other: "Span") -> bool:
        return self.start < other.end and other.start < self.end


Spans = tuple[Span, ...]


class Holdout(StrEnum):
    """A role that keeps a note from being trained on or planned."""

    EVALUATION = "evaluation"
    GOLD = "gold"  # drawn for a gold set that is not yet split
    SET_ASIDE = "set-aside"  # has the text or the patient of an evaluation or gold note
    WITHDRAWN = "withdrawn"  # by a manager, before anybody labelled it


@dataclass(frozen=True, slots=True)
class Document:
    """One note and all that is known about it.

    `spans` is the trusted answer: `None` means there is none, and `()` means "no entities".
    `annotations` and `seconds` hold what each person marked and how long they took. `group`
    names the patient, `eligible` limits who may be given the note, and `extra` keeps the
    other keys of the file that it came from.

    `untrusted` holds spans that no person decided on, in place of `spans`: the output of the
    model `predicted_by`, or without one an unsettled merge of the annotations.
    """

    id: str
    text: str = field(repr=False)
    spans: Spans | None = None
    annotations: Mapping[str, Spans] = field(default_factory=dict)
    seconds: Mapping[str, float] = field(default_factory=dict)
    group: str | None = None
    eligible: tuple[str, ...] | None = None
    extra: Mapping[str, Any] = field(default_factory=dict, repr=False)
    role: Holdout | None = None
    untrusted: Spans | None = None
    predicted_by: str | None = None

    @property
    def best_spans(self) -> Spans | None:
        """The trusted answer, or else an unsettled merge. Never a model's output."""
        return self.untrusted if self.spans is None and not self.predicted_by else self.spans

    @property
    def is_labelled(self) -> bool:
        return self.spans is not None or bool(self.annotations)

    def allows(self, annotator: str) -> bool:
        """Whether the note may be given to this person."""
        return self.eligible is None or annotator in self.eligible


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
