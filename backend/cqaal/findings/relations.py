"""Relations between entities that stand near each other, judged pair by pair."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from cqaal.corpus.entities import Entity, Relation
from cqaal.findings.classifier import Classifier
from cqaal.findings.context import LINE_END, Context
from cqaal.findings.interface import Annotated

_PENALTY = 1.0
_MOST_BETWEEN = 8  # entities
_MOST_TOKENS = 60


class Link(NamedTuple):
    """A relation's label, and whether it points from the earlier entity to the later."""

    label: str
    forward: bool


@dataclass(frozen=True, slots=True)
class RelationModel:
    pairs: frozenset[tuple[str, str]]  # the entity types that were seen related, both ways round
    sentences: int  # the most sentence ends that may stand between the two
    links: tuple[Link | None, ...]
    classifier: Classifier

    @classmethod
    def fit(cls, notes: Sequence[tuple[Context, Annotated]]) -> Self | None:
        relations = [each for _, note in notes for each in note.findings.relations]
        pairs = {(source.label, target.label) for source, target, _ in relations}
        pairs |= {(second, first) for first, second in pairs}
        cases = []
        for context, note in notes if relations else ():
            known = {(a, b): Link(label, True) for a, b, label in note.findings.relations}
            known = {(b, a): Link(link.label, False) for (a, b), link in known.items()} | known
            for pair in _candidates(context, note.findings.entities, pairs, sentences=1):
                cases.append((pair, known.get((pair.first.mention, pair.second.mention)), note))
        related = [pair for pair, link, _ in cases if link]
        if not related:
            return None
        # Most pairs are a sentence apart, so they are weighed only where such relations are usual.
        sentences = int(sum(pair.sentences for pair in related) > len(related) / 50)
        links = (None, *sorted({link for _, link, _ in cases if link}))
        described = [
            (list(pair.features()), links.index(link), note.weight)
            for pair, link, note in cases
            if pair.sentences <= sentences
        ]
        classifier = Classifier.fit(described, len(links), _PENALTY, least_count=2)
        return cls(frozenset(pairs), sentences, links, classifier)

    def predict(
        self, context: Context, entities: Sequence[Entity]
    ) -> Iterator[tuple[Entity, Entity, Relation | None, float]]:
        """Each pair in a window, with its relation if it has one, and that answer's probability."""
        pairs = list(_candidates(context, entities, self.pairs, self.sentences))
        rows = self.classifier.probabilities([list(pair.features()) for pair in pairs])
        for pair, row in zip(pairs, rows, strict=True):
            relation = None
            if link := self.links[row.argmax()]:
                ends = pair.first.mention, pair.second.mention
                source, target = ends if link.forward else ends[::-1]
                relation = Relation(source, target, link.label)
            yield pair.first, pair.second, relation, float(row.max())


class _Pair:
    """Two of a note's entities, by their positions in text order."""

    def __init__(
        self, context: Context, entities: Sequence[Entity], first: int, second: int
    ) -> None:
        self._context, self._entities, self._positions = context, entities, (first, second)
        self.first, self.second = entities[first], entities[second]
        self._tokens = one, other = context.tokens(self.first), context.tokens(self.second)
        self.gap = context.words[one.stop : other.start]
        self.sentences = context.sentences_between(one.stop - 1, other.start) if self.gap else 0

    def features(self) -> Iterator[str]:
        kinds = f"{self.first.label} {self.second.label}"
        shape = list(self._shape())
        yield from ("bias", kinds, *shape, *(f"{kinds} {each}" for each in shape))
        for side, entity, tokens in zip("12", (self.first, self.second), self._tokens, strict=True):
            words = self._context.words[tokens.start : tokens.stop]
            yield from (f"{side} {entity.label} {each}" for each in shape)
            yield from (f"{side} {kinds} word={word}" for word in {*words[:1], *words[-1:]})

    def _shape(self) -> Iterator[str]:
        context, (first, second), (one, other) = self._context, self._positions, self._tokens
        between = [
            entity
            for entity in self._entities[first + 1 : second]
            if self.first.end <= entity.start and entity.end <= self.second.start
        ]
        covered = {token: each.label for each in between for token in context.tokens(each)}
        path: list[str] = []
        for token in range(one.stop, other.start):
            step = f"<{covered[token]}>" if token in covered else context.words[token]
            path += [step] * (path[-1:] != [step])
        labels = {entity.label for entity in between}
        yield f"tokens={len(self.gap).bit_length()} entities={min(len(between), 3)}"
        yield f"rivals={self.first.label in labels} {self.second.label in labels}"
        yield f"sentences={self.sentences} {LINE_END in self.gap}"
        yield f"path={' '.join(path) if len(path) <= 4 else '...'}"
        yield from (f"step={step}" for step in path)
        yield from (f"start={' '.join(path[:1])}", f"end={' '.join(path[-1:])}")
        yield f"brackets={self.gap.count('(') - self.gap.count(')')}"
        if self.second.start < self.first.end:
            inside = self.second.end <= self.first.end
            yield f"overlap={inside} {bool(self.first.parts)} {bool(self.second.parts)}"
        yield f"before={self._neighbour(first, -1)}"
        yield f"after={self._neighbour(second, 1)}"
        yield f"around={' '.join(context.before(one, 1))}|{' '.join(context.after(other, 1))}"

    def _neighbour(self, position: int, step: int) -> str:
        """The next entity outward in the same sentence, which may have the better claim."""
        if not 0 <= position + step < len(self._entities):
            return ""
        left, right = sorted((position, position + step))
        pair = _Pair(self._context, self._entities, left, right)
        label = self._entities[position + step].label
        return "" if pair.sentences else f"{label} {min(len(pair.gap), 2)}"


def _candidates(
    context: Context,
    entities: Sequence[Entity],
    labels: frozenset[tuple[str, str]] | set[tuple[str, str]],
    sentences: int,
) -> Iterator[_Pair]:
    for first, entity in enumerate(entities):
        for second in range(first + 1, min(first + _MOST_BETWEEN + 2, len(entities))):
            if (entity.label, entities[second].label) in labels:
                pair = _Pair(context, entities, first, second)
                is_near = len(pair.gap) <= _MOST_TOKENS and pair.sentences <= sentences
                if is_near and entity.mention != entities[second].mention:
                    yield pair
