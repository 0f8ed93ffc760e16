"""Correcting each person's labels, for training, with a tagger taught by everyone else.

Notes repeat their phrases, so people who never share a note still overrule each other's slips and
habits. A tagger trained on the labels as they are would memorise those instead.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cqaal.corpus import Document, Spans
from cqaal.corpus.spans import disputes
from cqaal.quality.aggregation import Labelling, training_examples
from cqaal.quality.habits import without_habits
from cqaal.taggers import NGRAM_MODEL, Prediction, train
from cqaal.taggers.tags import spans_to_tags

_FOLDS = 3
# The least probability of an entity that overrules a person. Against an entity of theirs it takes
# more, since a long name that is new to the tagger often holds a short one that it knows.
_SURE_TO_ADD, _SURE_TO_REPLACE = 0.8, 0.97
_FLAWLESS = 0.98  # the tagger overrules nobody with this F1
_FAULTS_IN_DISPUTES = 3.0  # times as likely as on any entity
_TRUSTED_WEIGHT = 3.0
_MOST_TEACHERS = 1000  # notes, which keeps the time flat as a project grows
_NOTES_AT_ONCE = 1000
_DOMINANT = 0.6  # of the notes: without them, too little is left to teach a tagger


def denoise_notes(notes: Sequence[Document]) -> list[Document]:
    """Each labelled note, in order, with the `spans` that a tagger should learn.

    A held-out note is only merged: it neither teaches a tagger nor is corrected by one.
    """
    labelled = [note for note in notes if note.is_labelled]
    pairs = list(zip(labelled, training_examples(labelled), strict=True))
    corrected = iter(denoise([example for note, example in pairs if note.role is None]))
    return [note.with_answer((e if note.role else next(corrected)).findings) for note, e in pairs]


def denoise(examples: Sequence[Labelling]) -> list[Labelling]:
    """The examples in order, with the entities that their authors very likely got wrong put right.

    Trusted answers stay as they are.
    """
    examples = without_habits(examples)
    corrected = list(examples)
    for fold in _folds(examples):
        teachers = _teachers(examples, set(fold))
        if not any(teacher.spans for teacher in teachers):
            continue
        tagger = train(teachers, NGRAM_MODEL)
        for start in range(0, len(fold), _NOTES_AT_ONCE):
            batch = fold[start : start + _NOTES_AT_ONCE]
            predictions = tagger.predict([examples[index].text for index in batch])
            for index, prediction in zip(batch, predictions, strict=True):
                spans = _corrected(examples[index], prediction, tagger.labels)
                corrected[index] = replace(examples[index], spans=spans)
    return corrected


def _folds(examples: Sequence[Labelling]) -> Iterator[list[int]]:
    """The bought examples in even parts, each person's together unless they did most of them."""
    counts = Counter(example.author for example in examples if example.author is not None)
    folds: list[list[int]] = [[] for _ in range(_FOLDS)]
    for author, count in counts.most_common():
        own = [index for index, example in enumerate(examples) if example.author == author]
        parts = _FOLDS if count > _DOMINANT * counts.total() else 1
        for part in range(parts):
            min(folds, key=len).extend(own[part::parts])
    return filter(None, folds)


def _teachers(examples: Sequence[Labelling], left_out: set[int]) -> list[Labelling]:
    others = [example for index, example in enumerate(examples) if index not in left_out]
    weighed = [replace(e, weight=_TRUSTED_WEIGHT) if e.author is None else e for e in others]
    return sorted(weighed, key=lambda example: -example.quality)[:_MOST_TEACHERS]


def _corrected(example: Labelling, prediction: Prediction, labels: Sequence[str]) -> Spans:
    """The tagger wins where it is sure, and finds the person's tags less likely than a fault.

    It never just deletes, since an entity that it lacks may only be new to it.
    """
    confidences = {
        span: confidence
        for span, confidence in zip(prediction.spans, prediction.confidences, strict=True)
        if example.labels is None or span.label in example.labels
    }
    known = [span for span in example.spans if span.label in labels]
    tags = spans_to_tags(known, prediction.offsets, labels)
    belief = prediction.marginals[np.arange(len(tags)), tags]
    spans = set(example.spans)
    for dispute in disputes(example.spans, prediction.spans):
        theirs, proposed = spans.intersection(dispute), set(dispute) - spans
        confidence = min((confidences.get(span, 0) for span in proposed), default=0)
        is_sure = confidence > (_SURE_TO_REPLACE if theirs else _SURE_TO_ADD)
        if not (is_sure and theirs.issubset(known)):
            continue
        edges = dispute[0].start, max(span.end for span in dispute)
        first, after = np.searchsorted(prediction.offsets[:, 0], edges)
        if belief[first:after].min(initial=1) < _FAULTS_IN_DISPUTES * (_FLAWLESS - example.quality):
            spans ^= set(dispute)
    return tuple(sorted(spans))
