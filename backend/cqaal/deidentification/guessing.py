"""A tagger's part: its entities, and every other word that it thinks may be an identifier."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from cqaal.corpus.documents import Document
from cqaal.corpus.spans import Span, Spans
from cqaal.deidentification.kinds import Identifier, Kind, Layer, kind_of
from cqaal.deidentification.names import is_listed, may_be_a_name
from cqaal.taggers.interface import Example, Prediction, Tagger
from cqaal.taggers.ngrams import NgramScorer
from cqaal.taggers.published import PublishedTagger
from cqaal.taggers.tagger import CrfTagger
from cqaal.taggers.tokenized import TokenizedNotes
from cqaal.taggers.training_windows import make_training_windows

_MOSTLY = 0.7  # of a note's tokens must be known, or an unknown one is nothing special


class Guesses(NamedTuple):
    identifiers: list[Identifier]
    doubt: float = 0.0  # how many of the other words it expects to be identifiers


def from_spans(spans: Spans, layer: Layer = Layer.MODEL) -> list[Identifier]:
    return [Identifier(*span, kind_of(span.label) or Kind.OTHER, layer) for span in spans]


def from_prediction(prediction: Prediction, labels: Sequence[str], threshold: float) -> Guesses:
    by_label = prediction.marginals[:, 1::2] + prediction.marginals[:, 2::2]  # (tokens, labels)
    chances = by_label.sum(axis=1)
    likely = chances > threshold
    covered = {position for span in prediction.spans for position in range(span.start, span.end)}
    unsure = tuple(
        Span(start, end, labels[row.argmax()])
        for (start, end), row in zip(
            prediction.offsets[likely].tolist(), by_label[likely], strict=True
        )
        if not covered.issuperset(range(start, end))
    )
    found = [*from_spans(prediction.spans), *from_spans(unsure, Layer.UNSURE)]
    return Guesses(found, float(chances[~likely].sum()))


def by_tagger(tagger: Tagger, texts: Sequence[str], threshold: float) -> list[Guesses]:
    made = [from_prediction(each, tagger.labels, threshold) for each in tagger.predict(texts)]
    own = _crf_of(tagger)
    if threshold < 1 and own and isinstance(ngrams := own.parts.get("ngrams"), NgramScorer):
        notes = TokenizedNotes(texts)
        tokens = zip(notes.by_note(notes.offsets), notes.by_note(ngrams.knows(notes)), strict=True)
        for text, guesses, (offsets, known) in zip(texts, made, tokens, strict=True):
            if len(known) and known.mean() > _MOSTLY:
                guesses.identifiers.extend(_strangers(text, offsets[~known].tolist()))
    return made


def in_usual_case(text: str, ranks: Mapping[str, int]) -> str:
    """For a model that goes by capitals: each word as its vocabulary most often has it.

    A word that it lacks gets a capital if it could be a name. The note's own case plays no part.
    """

    def usual(word: str) -> str:
        if len(word) < 3:
            return word
        could_be_a_name, listed = may_be_a_name(word), is_listed(word)
        if could_be_a_name and listed:
            return word.title()
        if known := [each for each in (word, word.title(), word.upper()) if each in ranks]:
            return min(known, key=ranks.__getitem__)
        return word.title() if could_be_a_name or listed else word

    def recased(word: re.Match[str]) -> str:
        return new if len(new := usual(word[0].lower())) == len(word[0]) else word[0]

    return re.sub(r"[^\W\d_]+", recased, text)


def _strangers(text: str, unknown: Sequence[Sequence[int]]) -> Iterator[Identifier]:
    """Three words in a row that the model has never met, or two with capitals, may be a name."""
    runs: list[list[Sequence[int]]] = []
    for start, end in unknown:
        if end - start > 2 and text[start:end].isalpha() and may_be_a_name(text[start:end]):
            if runs and text[runs[-1][-1][1] : start] == " ":
                runs[-1].append((start, end))
            else:
                runs.append([(start, end)])
    for run in runs:
        start, end = run[0][0], run[-1][1]
        if len(run) > 2 - text[start:end].istitle():
            yield Identifier.of(start, end, Kind.NAME, Layer.UNSURE)


def _crf_of(tagger: Tagger) -> CrfTagger | None:
    own = tagger.tagger if isinstance(tagger, PublishedTagger) else tagger
    return own if isinstance(own, CrfTagger) else None


def has_learned(tagger: Tagger, note: Document) -> bool:
    """Whether most of the note, with its labels, is among what the tagger was trained on."""
    if (own := _crf_of(tagger)) is None:
        return False
    example, size = Example(note.text, note.spans or ()), own.model_config.window
    windows = make_training_windows([example], own.labels, size, merge_repeats=True)
    return bool(np.isin(windows.fingerprints, own.trained_on).mean() > 0.5)
