"""The best labels of each note: the trusted answer, or its annotations combined by skill."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cqaal.corpus import Document, Spans
from cqaal.quality.weighted_vote import combine
from cqaal.quality.work import Work
from cqaal.quality.work_history import WorkHistory
from cqaal.taggers.interface import Example

WEIGHT_POWER = 6.0
_LEAST_WEIGHT = 0.01


@dataclass(frozen=True, slots=True)
class Labelling(Example):
    """An example, with the best of the people who labelled it and the F1 to expect of them."""

    author: str | None = None  # none for a trusted answer
    quality: float = 1.0


def merge_annotations(notes: Sequence[Document], history: Sequence[Work] = ()) -> list[Document]:
    """Each labelled note, in order, with its best `spans`."""
    return [replace(note, spans=best.spans) for note, best in _best_labels(notes, history)]


def marked_unsettled(notes: Sequence[Document], merged: Sequence[Document]) -> list[Document]:
    """The notes for a file, where a merge must not pass for a person's decision."""
    best = {note.id: note.spans for note in merged}
    return [
        replace(note, untrusted=best[note.id], predicted_by=None)
        if note.spans is None and note.id in best
        else note
        for note in notes
    ]


def training_examples(notes: Sequence[Document], history: Sequence[Work] = ()) -> list[Labelling]:
    """One example for each note that `is_labelled`, in order. Doubtful labels weigh less."""
    return [best for _, best in _best_labels(notes, history)]


def _best_labels(
    notes: Sequence[Document], history: Sequence[Work]
) -> Iterator[tuple[Document, Labelling]]:
    past = WorkHistory(notes, history)
    tasks_of: defaultdict[int, list[int]] = defaultdict(list)
    for index in np.flatnonzero(~past.checked).tolist():
        tasks_of[past.tasks[index].note].append(index)
    best = float(np.quantile(past.quality[~past.checked], 0.9)) if tasks_of else 1.0
    for index, note in enumerate(notes):
        if note.spans is not None:
            yield note, Labelling(note.text, note.spans)
        elif tasks := tasks_of.get(index):
            task = max(tasks, key=lambda task: past.quality[task])
            author, quality = past.names[past.person[task]], float(past.quality[task])
            weight = max(min(quality / best, 1.0) ** WEIGHT_POWER, _LEAST_WEIGHT)
            yield (
                note,
                Labelling(note.text, _combined(past, tasks), weight, None, author, quality),
            )


def _combined(past: WorkHistory, tasks: list[int]) -> Spans:
    answers = [past.tasks[index].spans for index in tasks]
    spans = sorted({span for answer in answers for span in answer})
    if len(answers) == 1 or not spans:
        return answers[0]
    marked = np.array([[span in answer for span in spans] for answer in map(set, answers)]).T
    columns = [past.labels[span.label] for span in spans]
    edge = past.skill.label_edge.mean[past.person[tasks]][:, columns].T
    bounds = np.array([span[:2] for span in spans])
    return tuple(spans[index] for index in combine(bounds, marked, past.quality[tasks] + edge))
