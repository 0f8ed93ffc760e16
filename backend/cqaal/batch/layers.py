"""Who says what is in each part of a note: people where they labelled it, or else the model."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from cqaal.corpus import Document, Findings, Span
from cqaal.corpus.passages import joined, range_of
from cqaal.findings.interface import Found
from cqaal.sources.interface import is_model


class Origin(StrEnum):
    TRUSTED = "trusted"  # a trusted answer
    ANNOTATORS = "annotators"  # people's annotations, combined
    MODEL = "model"


class Layer(NamedTuple):
    findings: Findings
    origin: Origin
    model: str | None = None
    confidences: Mapping[Span, float] = {}


def by_model(found: Found, version: str) -> Layer:
    # Quicker than `round(sure, 4)`, which goes through decimal digits.
    rounded = {span: int(sure * 1e4 + 0.5) / 1e4 for span, sure in found.confidences.items()}
    return Layer(found.findings, Origin.MODEL, version, rounded)


def people_first(note: Document, model: Layer | None) -> list[Layer]:
    """The note's annotations must have been merged."""
    if note.marked:
        return [_labelled(note, note.marked)]
    passages = [(each, each.marked) for each in note.passages if each.marked]
    layers = [_labelled(each, joined([(each.offset, own)])) for each, own in passages]
    if model:
        labelled = [Span(*range_of(each), "") for each, _ in passages]
        layers.append(model._replace(findings=model.findings.without(labelled)))
    return layers


def _labelled(note: Document, findings: Findings) -> Layer:
    if note.spans is not None:
        return Layer(findings, Origin.TRUSTED)
    if note.annotations and all(map(is_model, note.annotations)):  # members of the team
        return Layer(findings, Origin.MODEL, ", ".join(note.annotations))
    return Layer(findings, Origin.ANNOTATORS)
