"""Where several answers to one note agree and differ, for a reviewer to choose among them."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from cqaal.corpus.entities import Entity, Findings, Mention, Relation, Value
from cqaal.corpus.facts import Kind, details_of

Reading = TypeVar("Reading", bound=Hashable)
Detail = Value | tuple[Relation, ...] | None


@dataclass(frozen=True, slots=True)
class Place:
    """A stretch that overlapping entities cover, and each way of marking it with who chose it."""

    start: int
    end: int
    readings: Mapping[tuple[Mention, ...], Sequence[int]]  # the positions of the answers

    @property
    def disputed(self) -> bool:
        return len(self.readings) > 1


@dataclass(frozen=True, slots=True)
class Dispute:
    """An attribute, an entity's codes or the relations of a pair, on which answers differ."""

    kind: Kind
    name: str
    about: tuple[Mention, ...]
    readings: Mapping[Detail, Sequence[int]]


def align(answers: Sequence[Findings]) -> list[Place]:
    """The places at which anyone marked anything, in text order."""
    marked = [[entity.mention for entity in answer.entities] for answer in answers]
    bounds: list[list[int]] = []
    for start, end, *_ in sorted(mention for mentions in marked for mention in mentions):
        if bounds and start < bounds[-1][1]:
            bounds[-1][1] = max(bounds[-1][1], end)
        else:
            bounds.append([start, end])
    places = []
    for start, end in bounds:
        here = (tuple(each for each in own if start <= each.start < end) for own in marked)
        places.append(Place(start, end, _grouped(dict(enumerate(here)))))
    return places


def disputed_details(answers: Sequence[Findings]) -> Iterator[Dispute]:
    """In text order. Only those who marked a detail's entities have a say in it."""
    marked = [{entity.mention: entity for entity in answer.entities} for answer in answers]
    questions = {
        (tuple(sorted(fact.about)), fact.kind, fact.name)
        for answer in answers
        for fact in details_of(answer)
    }
    for about, kind, name in sorted(questions):
        said = {
            position: _detail(answer, [own[mention] for mention in about], kind, name)
            for position, (answer, own) in enumerate(zip(answers, marked, strict=True))
            if answer.detailed and own.keys() >= set(about)
        }
        if len(readings := _grouped(said)) > 1:
            yield Dispute(kind, name, about, readings)


def _detail(answer: Findings, about: Sequence[Entity], kind: Kind, name: str) -> Detail:
    if kind is Kind.RELATION:
        ends = {entity.mention for entity in about}
        return tuple(each for each in answer.relations if {each.source, each.target} == ends)
    if kind is Kind.CODE:
        return tuple(sorted(about[0].codes))
    return (about[0].attributes if about else answer.note_attributes).get(name)


def _grouped(said: Mapping[int, Reading]) -> dict[Reading, list[int]]:
    readings: dict[Reading, list[int]] = {}
    for position, reading in said.items():
        readings.setdefault(reading, []).append(position)
    return readings
