"""The costly part of a round, which lasts as long as the learner: reading every note."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from cqaal.corpus import Document
from cqaal.corpus.tokens import tokenize
from cqaal.planning.paper import Uncertainty
from cqaal.planning.phrases import Phrases, phrase_matrix, token_codes
from cqaal.progress import Progress, unwatched
from cqaal.quality.arrays import Floats, Integers
from cqaal.taggers.interface import Tagger

_CHARACTERS_AT_ONCE = 250_000
LEAST_UNCERTAINTY = 0.01  # a learner can be sure and wrong


@dataclass(frozen=True, slots=True)
class PoolFeatures:
    """What a learner makes of each note, one row a note. It holds no text."""

    ids: tuple[str, ...]
    labels: tuple[str, ...] | None  # the learner's; None if there was none
    phrases: Phrases
    uncertainty: Uncertainty
    tokens: Integers
    entities: Floats  # (notes, labels): how many the learner found

    def of(
        self, notes: Sequence[Document], learner: Tagger | None, progress: Progress = unwatched
    ) -> "PoolFeatures":
        """The features of exactly these notes, in order, reading only those that are new."""
        ids = tuple(note.id for note in notes)
        if ids == self.ids:
            return self
        known = set(self.ids)
        whole = self
        if new := [note for note in notes if note.id not in known]:
            more = extract_features(new, learner, progress)
            if more.labels != self.labels:
                return extract_features(notes, learner, progress)
            whole = PoolFeatures._joined([self, more])
        row = {note_id: index for index, note_id in enumerate(whole.ids)}
        rows = np.array([row[note_id] for note_id in ids], dtype=int)
        phrases = Phrases.stacked([whole.phrases.matrix[rows]])
        return PoolFeatures(
            ids,
            self.labels,
            phrases,
            whole.uncertainty.take(rows),
            whole.tokens[rows],
            whole.entities[rows],
        )

    @classmethod
    def _joined(cls, parts: Sequence[Self]) -> Self:
        measures = zip(*(part.uncertainty.measures for part in parts), strict=True)
        return cls(
            tuple(note_id for part in parts for note_id in part.ids),
            parts[0].labels,
            Phrases.stacked([part.phrases.matrix for part in parts]),
            Uncertainty(*(np.concatenate(measure) for measure in measures)),
            np.concatenate([part.tokens for part in parts]),
            np.concatenate([part.entities for part in parts]),
        )


def extract_features(
    notes: Sequence[Document], learner: Tagger | None, progress: Progress = unwatched
) -> PoolFeatures:
    """Read the notes in batches, keeping a few numbers of each."""
    ends = np.cumsum([len(note.text) + 1 for note in notes]) // _CHARACTERS_AT_ONCE
    cuts = [0, *(np.flatnonzero(np.diff(ends)) + 1).tolist(), len(notes)]
    parts = []
    for start, end in pairwise(cuts):
        parts.append(_read(notes[start:end], learner))
        progress(end, len(notes))
    return parts[0] if len(parts) == 1 else PoolFeatures._joined(parts)


def _read(notes: Sequence[Document], learner: Tagger | None) -> PoolFeatures:
    texts = [note.text for note in notes]
    labels = None if learner is None else learner.labels
    entities = np.zeros((len(notes), len(labels or ())))
    if learner is None or not notes:
        offsets = [tokenize(text) for text in texts]
        uncertainty = Uncertainty(*np.zeros((3, len(notes))))
        token_uncertainty: Floats = np.ones(sum(map(len, offsets)))
    else:
        predictions = learner.predict(texts)
        offsets = [prediction.offsets for prediction in predictions]
        uncertainty = Uncertainty.of_predictions(predictions)
        token_uncertainty = np.concatenate([each.token_uncertainty for each in predictions])
        token_uncertainty += LEAST_UNCERTAINTY
        column = {label: index for index, label in enumerate(learner.labels)}
        for row, prediction in enumerate(predictions):
            for span in prediction.spans:
                entities[row, column[span.label]] += 1
    tokens = np.array([len(each) for each in offsets], dtype=int)
    starts = np.cumsum([0, *map(len, texts)])[:-1]
    places = np.concatenate([np.zeros((0, 2), int), *offsets]) + np.repeat(starts, tokens)[:, None]
    characters = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    matrix = phrase_matrix(token_codes(characters, places), tokens, token_uncertainty)
    ids = tuple(note.id for note in notes)
    return PoolFeatures(ids, labels, Phrases.stacked([matrix]), uncertainty, tokens, entities)
