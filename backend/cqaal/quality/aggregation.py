"""The best labels of each note: the trusted answer, or its annotations combined by skill."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cqaal.corpus import Document, Findings, Spans
from cqaal.quality.detail_vote import Voter, with_voted_details
from cqaal.quality.weighted_vote import combine, vote_of
from cqaal.quality.work import Work
from cqaal.quality.work_history import WorkHistory
from cqaal.taggers.interface import Example

_UNREAD_WEIGHT = 0.01


@dataclass(frozen=True, slots=True)
class Labelling(Example):
    """An example, with the best of the people who labelled it and the F1 to expect of them."""

    author: str | None = None  # none for a trusted answer
    quality: float = 1.0
    details: Findings | None = None  # from before any correction of the spans

    @property
    def is_unread(self) -> bool:
        return self.weight <= _UNREAD_WEIGHT

    @property
    def findings(self) -> Findings:
        return (self.details or Findings()).with_spans(self.spans)


def merge_annotations(notes: Sequence[Document], history: Sequence[Work] = ()) -> list[Document]:
    """Each labelled note, in order, with its best answer."""
    return [note.with_answer(best.findings) for note, best in _best_labels(notes, history)]


def marked_unsettled(notes: Sequence[Document], merged: Sequence[Document]) -> list[Document]:
    """The notes for a file, where a merge must not pass for a person's decision."""
    best = {note.id: note.answer for note in merged}
    return [
        note.with_untrusted(best[note.id]) if note.spans is None and note.id in best else note
        for note in notes
    ]


def training_examples(notes: Sequence[Document], history: Sequence[Work] = ()) -> list[Labelling]:
    """One example for each note that `is_labelled`, in order. An unread one hardly counts."""
    return [best for _, best in _best_labels(notes, history)]


def _best_labels(
    notes: Sequence[Document], history: Sequence[Work]
) -> Iterator[tuple[Document, Labelling]]:
    past = WorkHistory(notes, history)
    tasks_of: defaultdict[int, list[int]] = defaultdict(list)
    for index in np.flatnonzero(~past.checked).tolist():
        tasks_of[past.tasks[index].note].append(index)
    for index, note in enumerate(notes):
        if note.spans is not None:
            yield note, Labelling(note.text, note.spans, details=note.answer)
        elif tasks := tasks_of.get(index):
            task = max(tasks, key=lambda task: past.quality[task])
            author, quality = past.names[past.person[task]], float(past.quality[task])
            weight = _UNREAD_WEIGHT if past.is_unread(task) else 1.0
            voted = _voted(past, tasks)
            yield note, Labelling(note.text, voted.spans, weight, None, author, quality, voted)


def _voted(past: WorkHistory, tasks: list[int]) -> Findings:
    answers = [past.tasks[index].findings for index in tasks]
    if len(answers) == 1:
        return answers[0]
    voters = list(map(Voter, answers, vote_of(past.quality[tasks]).tolist()))
    return with_voted_details(_combined(past, tasks), voters)


def _combined(past: WorkHistory, tasks: list[int]) -> Spans:
    answers = [past.tasks[index].spans for index in tasks]
    spans = sorted({span for answer in answers for span in answer})
    if not spans:
        return answers[0]
    marked = np.array([[span in answer for span in spans] for answer in map(set, answers)]).T
    columns = [past.labels[span.label] for span in spans]
    edge = past.skill.label_edge.mean[past.person[tasks]][:, columns].T
    bounds = np.array([span[:2] for span in spans])
    return tuple(spans[index] for index in combine(bounds, marked, past.quality[tasks] + edge))
