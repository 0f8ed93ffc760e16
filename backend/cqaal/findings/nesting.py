"""Entities inside or across another: a second tagger reads each entity with its surroundings."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from cqaal.corpus.spans import Span, Spans, trimmed, without_overlaps
from cqaal.findings.context import Context
from cqaal.findings.interface import Annotated
from cqaal.taggers import NGRAM_MODEL, Example, Tagger, train

_AROUND = 3  # tokens
_DEEPEST = 4
_SLIPS = 0.01  # overlaps on a smaller share of a label's entities are taken for slips


@dataclass(frozen=True, slots=True)
class Nesting:
    hosts: tuple[str, ...]  # the labels of the entities in which others were seen
    depth: int
    tagger: Tagger

    @classmethod
    def fit(cls, notes: Sequence[Annotated], seed: int) -> Self | None:
        layers = [_layers(note) for note in notes]
        seen, hosting = Counter[str](), Counter[str]()
        for own in layers:
            for upper, lower in zip(own, [*own[1:], ()], strict=False):
                seen.update(host.label for host in upper)
                hosting.update(host.label for host in upper if any(map(host.overlaps, lower)))
        hosts = {label for label, count in hosting.items() if count >= _SLIPS * seen[label]}
        if not hosts:
            return None
        examples = []
        for note, own in zip(notes, layers, strict=True):
            context = Context(note.text)
            for upper, lower in zip(own, [*own[1:], ()], strict=False):
                for excerpt in (_Excerpt(context, host) for host in upper if host.label in hosts):
                    examples.append(Example(excerpt.text, excerpt.inward(lower), note.weight))
        depth = max(map(len, layers)) - 1
        return cls(tuple(sorted(hosts)), depth, train(examples, NGRAM_MODEL, seed=seed))

    def predict(
        self, contexts: Sequence[Context], outer: Sequence[Spans]
    ) -> list[dict[Span, float]]:
        """For each note, the further entities and their probabilities."""
        found: list[dict[Span, float]] = [{} for _ in contexts]
        hosts = [(note, span) for note, spans in enumerate(outer) for span in spans]
        for _ in range(self.depth):
            hosts = [(note, span) for note, span in hosts if span.label in self.hosts]
            excerpts = [(note, _Excerpt(contexts[note], span)) for note, span in hosts]
            predictions = self.tagger.predict([excerpt.text for _, excerpt in excerpts])
            hosts = []
            for (note, excerpt), made in zip(excerpts, predictions, strict=True):
                for inner, confidence in zip(made.spans, made.confidences, strict=True):
                    span = excerpt.outward(inner)
                    if span and span not in outer[note] and span not in found[note]:
                        found[note][span] = confidence
                        hosts.append((note, span))
        return found


class _Excerpt:
    """`label before[entity]after`. The tagger weighs each word against a text's first."""

    def __init__(self, context: Context, host: Span) -> None:
        text, self._host, tokens = context.text, host, context.tokens(host)
        around = range(
            max(tokens.start - _AROUND, 0), min(tokens.stop + _AROUND, len(context.ends))
        )
        self._start = min(context.starts[around[0]], host.start) if around else host.start
        self._end = max(context.ends[around[-1]], host.end) if around else host.end
        # As one word of letters, whatever the label's script and punctuation.
        self._prefix = "".join(chr(ord("a") + byte % 26) for byte in host.label.encode()) + " "
        before, after = text[self._start : host.start], text[host.end : self._end]
        self.text = f"{self._prefix}{before}[{text[host.start : host.end]}]{after}"
        self._note = text

    def inward(self, spans: Iterable[Span]) -> Spans:
        host, shift = self._host, len(self._prefix) - self._start
        return tuple(
            Span(start + shift + (start >= host.start), end + shift + 1 + (end > host.end), label)
            for start, end, label in filter(host.overlaps, spans)
            if self._start <= start and end <= self._end
        )

    def outward(self, span: Span) -> Span | None:
        host = self._host
        start, end = (edge - len(self._prefix) + self._start for edge in span[:2])
        start, end = (edge - (edge > host.start) - (edge > host.end + 1) for edge in (start, end))
        moved = Span(max(start, self._start), end, span.label)
        return trimmed(moved, self._note) if moved.overlaps(host) else None


def _layers(note: Annotated) -> list[Spans]:
    """The flat view, then the flat view of the rest, and so on."""
    if note.findings.is_flat:
        return [note.findings.spans]
    return list(_peeled({entity.span for entity in note.findings.entities if not entity.parts}))


def _peeled(spans: set[Span]) -> Iterator[Spans]:
    for _ in range(_DEEPEST):
        yield (layer := without_overlaps(spans))
        if not (spans := spans.difference(layer)):
            return
