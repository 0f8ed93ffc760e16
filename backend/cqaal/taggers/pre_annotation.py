"""A note's pre-annotation: a tagger's entities, filled in from the dictionary."""

from typing import NamedTuple

from cqaal.corpus.spans import Span, Spans
from cqaal.taggers.dictionary import Dictionary
from cqaal.taggers.interface import Prediction


class Suggestions(NamedTuple):
    spans: Spans
    confidences: tuple[float, ...]


def suggest(
    text: str, prediction: Prediction | Suggestions | None, dictionary: Dictionary
) -> Suggestions:
    """The entities to pre-mark in a text. Before the first fit there is no `prediction`.

    The tagger has weighed each learned term against its context, so with a prediction only the
    user's own terms are added, and only those that annotators have not mostly rejected. Such a
    term replaces the entities that it overlaps if it is surer than each of them.
    """
    shown = dict(zip(prediction.spans, prediction.confidences, strict=True)) if prediction else {}
    for span, entry in (
        dictionary.matches(text) if dictionary.has_listed_terms or not prediction else ()
    ):
        if prediction and not (entry.listed and entry.confidence >= 0.5):
            continue
        rivals = [other for other in shown if span.overlaps(other)]
        if all(shown[rival] < entry.confidence and not _is_within(span, rival) for rival in rivals):
            for rival in rivals:
                del shown[rival]
            shown[span] = entry.confidence
    spans = tuple(sorted(shown))
    return Suggestions(spans, tuple(shown[span] for span in spans))


def _is_within(term: Span, entity: Span) -> bool:
    """Whether the term is only a part of the entity, as `pain` is of `chest pain`."""
    return entity.start <= term.start and term.end <= entity.end and term[:2] != entity[:2]
