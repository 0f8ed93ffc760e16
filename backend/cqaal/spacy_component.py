"""`nlp.add_pipe("cqaal", config={"model": PATH})`. spaCy loads this for every pipeline."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans, minibatch

NAME = "cqaal"
_ON_SPANS = ("confidence", "attributes", "codes")


@Language.factory(NAME, assigns=["doc.ents", "doc.spans"])
def make_component(nlp: Language, name: str, model: str) -> "Component":
    return Component(model)


class Component:
    """It sets `doc.ents`, and `doc.spans["cqaal"]` with nested entities too.

    A span has `._.confidence`, `._.attributes` and `._.codes`. `doc._.relations` holds the
    positions of two of those spans and a label. An entity takes in each token that it touches.
    """

    def __init__(self, model: str) -> None:
        from cqaal.findings.extractor import Extractor

        self._extractor = Extractor.load(model)
        for name in _ON_SPANS:
            if not Span.has_extension(name):
                Span.set_extension(name, default=None)
        if not Doc.has_extension("relations"):
            Doc.set_extension("relations", default=None)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 256) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            found = self._extractor.find([doc.text for doc in batch])
            for doc, (findings, confidences) in zip(batch, found, strict=True):
                spans = {}
                for entity in findings.entities:
                    span = doc.char_span(
                        *entity.span, "|".join(entity.codes), alignment_mode="expand"
                    )
                    values = (
                        confidences.get(entity.span),
                        dict(entity.attributes),
                        list(entity.codes),
                    )
                    for name, value in zip(_ON_SPANS, values, strict=True):
                        span._.set(name, value)
                    spans[entity.mention] = span
                doc.spans[NAME], numbers = list(spans.values()), {m: n for n, m in enumerate(spans)}
                doc.set_ents(filter_spans(spans.values()))
                doc._.relations = [
                    (numbers[a], numbers[b], label) for a, b, label in findings.relations
                ]
                yield doc
