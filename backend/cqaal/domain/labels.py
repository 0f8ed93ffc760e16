"""Entity types, as they come, go and are renamed."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from cqaal.corpus import Spans


def renamed(spans: Spans, names: Mapping[str, str]) -> Spans:
    return tuple(span._replace(label=names.get(span.label, span.label)) for span in spans)


@dataclass(frozen=True, slots=True)
class Label:
    """An entity type. `name` is the label config's alias where it has one, else its `title`."""

    name: str
    title: str
    added: datetime | None = None  # None for the labels that the project began with
    removed: datetime | None = None

    def was_offered(self, moment: datetime) -> bool:
        return (self.added or moment) <= moment and (self.removed is None or moment < self.removed)


@dataclass(frozen=True, slots=True)
class Rename:
    old: str
    new: str
    merged: bool = False  # `new` had entities of its own, so this cannot be read backwards


def spans_with(labels: Collection[str] | None, spans: Spans) -> Spans:
    """The spans that have one of these labels. `None` stands for all labels."""
    return spans if labels is None else tuple(span for span in spans if span.label in labels)
