"""Turning entities that name each other by id into findings."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from cqaal.corpus.entities import Attributes, Entity, Findings, Mention, Relation
from cqaal.corpus.schema import SAME_ENTITY

# An export has the title that the editor showed, which in the Chinese config is the second.
_JOINING = (SAME_ENTITY, "同一实体")
UNNAMED_RELATION = "related"


class Link(NamedTuple):
    source: str
    target: str
    label: str


def linked(
    entities: Sequence[Entity],
    links: Iterable[Link],
    note_attributes: Attributes | None = None,
    *,
    detailed: bool,
) -> Findings:
    """A region with several labels is several entities of one id, and its links are the first's."""
    first = {each.id: index for index, each in reversed([*enumerate(entities)]) if each.id}
    ends = [(first[a], first[b], label) for a, b, label in links if a in first and b in first]
    joins = [
        (a, b, label)
        for a, b, label in ends
        if label in _JOINING and entities[a].label == entities[b].label
    ]
    owner = _owners(len(entities), joins)
    members = defaultdict(list)
    for index, entity in enumerate(entities):
        members[owner[index]].append(entity)
    whole = {index: _joined(parts) for index, parts in members.items()}
    relations = (
        Relation(whole[owner[a]].mention, whole[owner[b]].mention, label)
        for a, b, label in ends
        if (a, b, label) not in joins
    )
    return Findings.of(whole.values(), relations, note_attributes, detailed=detailed)


def entity_ids(findings: Findings, prefix: str) -> tuple[list[str], dict[Mention, str]]:
    """An id for each entity, its own where all have distinct ones, and the same by mention."""
    entities = findings.entities
    ids = [entity.id for entity in entities]
    if not all(ids) or len(set(ids)) < len(ids):
        ids = [f"{prefix}{number}" for number in range(1, len(ids) + 1)]
    return ids, dict(reversed([*zip((each.mention for each in entities), ids, strict=True)]))


def _owners(count: int, joins: Sequence[tuple[int, int, str]]) -> list[int]:
    """For each entity, the first of those that it is joined to, directly or not."""
    owner = list(range(count))

    def root(index: int) -> int:
        while owner[index] != index:
            index = owner[index]
        return index

    for one, other, _ in joins:
        low, high = sorted((root(one), root(other)))
        owner[high] = low
    return [root(index) for index in range(count)]


def _joined(parts: Sequence[Entity]) -> Entity:
    """Where the parts' attributes differ, the earlier in the text wins."""
    if len(parts) == 1:
        return parts[0]
    parts = sorted(parts, key=lambda part: part.mention)
    return replace(
        parts[0].at(piece for part in parts for piece in part.pieces),
        attributes={k: v for part in reversed(parts) for k, v in part.attributes.items()},
        codes=tuple(dict.fromkeys(code for part in parts for code in part.codes)),
    )
