"""An annotation as single facts, by which two of them are compared part by part."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from enum import StrEnum
from typing import NamedTuple

from cqaal.corpus.entities import Findings, Mention, Value
from cqaal.corpus.metrics import Scores


class Kind(StrEnum):
    ENTITY = "entity"
    ATTRIBUTE = "attribute"
    CODE = "code"
    RELATION = "relation"


class Fact(NamedTuple):
    kind: Kind
    name: str  # of the attribute, and else empty
    value: str  # the entity's or the relation's label, the attribute's value, or the code
    about: tuple[Mention, ...]  # none for the note itself, and two for a relation


class PartScores(NamedTuple):
    """The scores of the entities, one attribute, the codes or the relations, by their values."""

    kind: Kind
    name: str
    scores: Scores


def as_words(value: Value) -> tuple[str, ...]:
    """An attribute's values as a tool with nothing but text would hold them."""
    if isinstance(value, tuple):
        return value
    return (str(value).lower() if isinstance(value, bool) else str(value),)


def facts_of(findings: Findings) -> set[Fact]:
    entities = (Fact(Kind.ENTITY, "", each.label, (each.mention,)) for each in findings.entities)
    return {*entities, *details_of(findings)}


def details_of(findings: Findings) -> Iterator[Fact]:
    """Every fact but the entities themselves."""
    for entity in findings.details or ():
        yield from _attribute_facts(entity.attributes, (entity.mention,))
        yield from (Fact(Kind.CODE, "", code, (entity.mention,)) for code in entity.codes)
    for source, target, label in findings.relations:
        yield Fact(Kind.RELATION, "", label, (source, target))
    yield from _attribute_facts(findings.note_attributes, ())


def shared_details(first: Findings, second: Findings) -> tuple[set[Fact], set[Fact]]:
    """What each says about the entities that both have. Plain spans contradict nothing."""
    if not (first.detailed and second.detailed):
        return set(), set()
    shared = {e.mention for e in first.entities} & {e.mention for e in second.entities}
    return _about(first, shared), _about(second, shared)


def differences(first: Findings, second: Findings) -> set[Fact]:
    """The facts about entities that only one has, where their flat views do not show it."""
    if not (first.detailed and second.detailed):
        return set()
    flat = {Mention(*span) for span in (*first.spans, *second.spans)}
    entities = _entities(facts_of(first) ^ facts_of(second))
    one, other = shared_details(first, second)
    return {f for f in entities if f.about[0] not in flat} | {f for f in one ^ other if f.about}


def count_details(findings: Findings) -> int:
    """How many facts it has beyond its flat view."""
    return 0 if findings.is_flat else len(facts_of(findings)) - len(findings.spans)


def score_findings(
    true: Iterable[Findings], predicted: Iterable[Findings], *, apart: bool = False
) -> tuple[PartScores, ...]:
    """Strict scores for the entities, nested ones included, and then for each other part.

    A detail of a wrong or a missed entity is a mistake too, unless the parts are scored `apart`.
    A true answer that has only spans counts for the entities alone.
    """
    counts: defaultdict[tuple[Kind, str], list[Counter[str]]] = defaultdict(
        lambda: [Counter(), Counter(), Counter()]
    )
    counts[Kind.ENTITY, ""] = [Counter(), Counter(), Counter()]
    for answer, guess in zip(true, predicted, strict=True):
        expected, found = facts_of(answer), facts_of(guess)
        if apart or not answer.detailed:
            details = shared_details(answer, guess)
            expected, found = _entities(expected) | details[0], _entities(found) | details[1]
        for side, facts in enumerate((expected & found, found, expected)):
            for fact in facts:
                counts[fact.kind, fact.name][side][fact.value] += 1
    order = sorted(counts, key=lambda part: (list(Kind).index(part[0]), part[1]))
    return tuple(PartScores(*part, Scores.of(*counts[part])) for part in order)


def _attribute_facts(attributes: Mapping[str, Value], about: tuple[Mention, ...]) -> Iterator[Fact]:
    for name, value in attributes.items():
        yield from (Fact(Kind.ATTRIBUTE, name, word, about) for word in as_words(value))


def _about(findings: Findings, mentions: Set[Mention]) -> set[Fact]:
    return {fact for fact in details_of(findings) if mentions >= set(fact.about)}


def _entities(facts: Set[Fact]) -> set[Fact]:
    return {fact for fact in facts if fact.kind is Kind.ENTITY}
