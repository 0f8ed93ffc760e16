"""Combining several people's details, once the vote on their spans is decided."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, TypeVar

from cqaal.corpus.entities import Attributes, Entity, Findings, Mention
from cqaal.corpus.spans import Spans

Answer = TypeVar("Answer", bound=Hashable)


class Voter(NamedTuple):
    findings: Findings
    weight: float


def with_voted_details(spans: Spans, voters: Sequence[Voter]) -> Findings:
    """The spans, any nested entities that half of the vote has, and the details of them all."""
    voters = [voter for voter in voters if voter.findings.detailed]
    if not voters:
        return Findings(spans)
    ballots = [({entity.mention for entity in each.entities}, weight) for each, weight in voters]
    further = {
        entity.mention
        for findings, _ in voters
        for entity in findings.entities
        if entity.parts or entity.span not in findings.spans
    }
    mentions = {Mention(*span) for span in spans}
    mentions |= {m for m in further if _winner((m in own, weight) for own, weight in ballots)}
    return vote_on_details(mentions, voters)


def vote_on_details(mentions: Iterable[Mention], voters: Sequence[Voter]) -> Findings:
    """A detail is decided by those who marked its entities. Plain spans have no say."""
    voters = [voter for voter in voters if voter.findings.detailed]
    marked = [{entity.mention: entity for entity in each.entities} for each, _ in voters]
    ballots = list(zip(marked, (voter.weight for voter in voters), strict=True))
    entities = [
        _entity(mention, [(own[mention], weight) for own, weight in ballots if mention in own])
        for mention in mentions
    ]
    relations = [
        relation
        for relation in {relation for findings, _ in voters for relation in findings.relations}
        if _winner(
            (relation in findings.relations, weight)
            for (findings, weight), own in zip(voters, marked, strict=True)
            if relation.source in own and relation.target in own
        )
    ]
    about_the_note = _attributes([(each.note_attributes, weight) for each, weight in voters])
    return Findings.of(entities, relations, about_the_note)


def _entity(mention: Mention, votes: Sequence[tuple[Entity, float]]) -> Entity:
    attributes = _attributes([(entity.attributes, weight) for entity, weight in votes])
    codes = _winner((tuple(sorted(entity.codes)), weight) for entity, weight in votes)
    return Entity(*mention, attributes=attributes, codes=codes or ())


def _attributes(votes: Sequence[tuple[Attributes, float]]) -> Attributes:
    return {
        name: value
        for name in dict.fromkeys(name for attributes, _ in votes for name in attributes)
        if (value := _winner((each.get(name), weight) for each, weight in votes)) is not None
    }


def _winner(votes: Iterable[tuple[Answer, float]]) -> Answer | None:
    """The answer with the most weight. In a tie, saying something beats leaving it blank."""
    totals = defaultdict[Answer, float](float)
    for answer, weight in votes:
        totals[answer] += weight
    return max(totals, key=lambda answer: (round(totals[answer], 9), bool(answer)), default=None)
