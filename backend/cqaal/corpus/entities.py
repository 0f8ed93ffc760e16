"""A whole annotation: entities with their parts, attributes and codes, and their relations."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cqaal.corpus.spans import Span, Spans, trimmed, without_overlaps

Pieces = tuple[tuple[int, int], ...]
Value = str | bool | int | float | tuple[str, ...]
Attributes = Mapping[str, Value]


class Mention(NamedTuple):
    """An entity's place and label, by which two annotations are seen to mean the same one."""

    start: int
    end: int
    label: str
    parts: Pieces = ()


@dataclass(frozen=True, slots=True)
class Entity:
    """`parts` is empty unless it has gaps. `id` is the name that a file gave it."""

    start: int
    end: int
    label: str
    parts: Pieces = ()
    attributes: Attributes = field(default_factory=dict, hash=False)
    codes: tuple[str, ...] = ()
    id: str = field(default="", compare=False)

    @property
    def mention(self) -> Mention:
        return Mention(self.start, self.end, self.label, self.parts)

    @property
    def span(self) -> Span:
        """From its first character to its last, gaps included."""
        return Span(self.start, self.end, self.label)

    @property
    def pieces(self) -> Pieces:
        return self.parts or ((self.start, self.end),)

    def words(self, text: str) -> str:
        return " ".join(text[start:end] for start, end in self.pieces)

    def trimmed(self, text: str) -> "Entity | None":
        """Without white space at the edges of its parts, or `None` if nothing else is in it."""
        spans = filter(None, (trimmed(Span(*piece, self.label), text) for piece in self.pieces))
        pieces = [(start, end) for start, end, _ in spans]
        return self.at(pieces) if pieces else None

    def at(self, pieces: Iterable[tuple[int, int]]) -> "Entity":
        """The same entity over these pieces of the text, of which any that overlap become one."""
        parts: list[tuple[int, int]] = []
        for start, end in sorted(pieces):
            if parts and start < parts[-1][1]:
                parts[-1] = parts[-1][0], max(end, parts[-1][1])
            else:
                parts.append((start, end))
        gapped = tuple(parts) if len(parts) > 1 else ()
        return replace(self, start=parts[0][0], end=parts[-1][1], parts=gapped)


class Relation(NamedTuple):
    source: Mention
    target: Mention
    label: str


@dataclass(frozen=True, slots=True, eq=False)
class Findings:
    """All that one person or model says about a note.

    `Findings(spans)` has nothing but spans, and so says nothing about any attribute, code or
    relation. `Findings.of` makes the rest. There `spans` is the flat view: the entities in one
    piece, and of two that overlap the longer.
    """

    spans: Spans = ()
    details: tuple[Entity, ...] | None = None
    relations: tuple[Relation, ...] = ()
    note_attributes: Attributes = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        entities: Iterable[Entity],
        relations: Iterable[Relation] = (),
        note_attributes: Attributes | None = None,
        *,
        detailed: bool = True,
    ) -> "Findings":
        """In text order, and without any relation that lacks an end.

        Unless `detailed`, which says that more than spans was asked for, entities that the flat
        view holds whole become plain spans.
        """
        ordered = tuple(sorted(entities, key=lambda entity: entity.mention))
        mentions = {entity.mention for entity in ordered}
        whole = cls(
            without_overlaps({entity.span for entity in ordered if not entity.parts}),
            ordered,
            tuple(sorted(each for each in relations if {each.source, each.target} <= mentions)),
            dict(note_attributes or {}),
        )
        return whole if detailed or not whole.is_flat else cls(whole.spans)

    @property
    def entities(self) -> tuple[Entity, ...]:
        if self.details is None:
            return tuple(Entity(*span) for span in self.spans)
        return self.details

    @property
    def detailed(self) -> bool:
        return self.details is not None

    @property
    def is_flat(self) -> bool:
        """Whether `spans` says it all."""
        return self.details is None or not (
            self.relations
            or self.note_attributes
            or len(self.details) > len(self.spans)
            or any(entity.attributes or entity.codes for entity in self.details)
        )

    @property
    def labels(self) -> list[str]:
        """Of each entity."""
        return [each.label for each in (self.spans if self.details is None else self.details)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Findings):
            return NotImplemented
        if self.is_flat or other.is_flat:
            return self.is_flat == other.is_flat and self.spans == other.spans
        mine = self.details, self.relations, self.note_attributes
        return mine == (other.details, other.relations, other.note_attributes)

    def __hash__(self) -> int:
        return hash(self.spans)

    def bare(self) -> "Findings":
        """The entities alone."""
        if self.details is None:
            return self
        return Findings.of(replace(each, attributes={}, codes=()) for each in self.details)

    def distinct(self) -> "Findings":
        """Of an entity that was marked twice, the one with the more details."""
        ordered = sorted(self.entities, key=lambda each: len(each.attributes) + len(each.codes))
        entities = {each.mention: each for each in ordered}.values()
        relations = {each for each in self.relations if each.source != each.target}
        return Findings.of(entities, relations, self.note_attributes, detailed=self.detailed)

    def changed(self, change: Callable[[Entity], Entity | None]) -> "Findings":
        """With each entity replaced, or left out for `None`. Relations follow their ends."""
        pairs = [(old.mention, new) for old in self.entities if (new := change(old))]
        moved = {old: new.mention for old, new in pairs}
        relations = (
            Relation(moved[source], moved[target], label)
            for source, target, label in self.relations
            if source in moved and target in moved
        )
        entities = (new for _, new in pairs)
        return Findings.of(entities, relations, self.note_attributes, detailed=self.detailed)

    def without(self, spans: Collection[Span]) -> "Findings":
        """Without these, nor the entities inside or across them."""
        return (
            self.changed(lambda e: None if any(map(e.span.overlaps, spans)) else e)
            if spans
            else self
        )

    def with_labels(self, labels: Collection[str] | None) -> "Findings":
        """Only the entities that have one of these labels. `None` stands for all labels."""
        if labels is None or all(label in labels for label in self.labels):
            return self
        return self.changed(lambda entity: entity if entity.label in labels else None)

    def renamed(self, names: Mapping[str, str]) -> "Findings":
        if names.keys().isdisjoint(self.labels):
            return self
        return self.changed(lambda each: replace(each, label=names.get(each.label, each.label)))

    def with_spans(self, spans: Sequence[Span]) -> "Findings":
        """With this flat view in place of its own. An entity that stays keeps its details."""
        if tuple(spans) == self.spans:
            return self
        if not self.detailed:
            return Findings(tuple(spans))
        gone = set(self.spans).difference(spans)
        kept = [each for each in self.entities if each.parts or each.span not in gone]
        new = set(spans).difference(each.span for each in kept if not each.parts)
        return Findings.of(
            [*kept, *(Entity(*span) for span in new)], self.relations, self.note_attributes
        )


NOTHING = Findings()
