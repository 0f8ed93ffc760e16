"""Finding the phrases that several people have judged, for `routing.agreement`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import ahocorasick
import numpy as np

from cqaal.corpus import Spans
from cqaal.routing.agreement import Votes

CONTEXT = 1  # characters on either side, without which a short mention is too ambiguous
_EDGE = "\n" * CONTEXT


class Ballot(NamedTuple):
    """One labelling of one text."""

    voter: int
    task: int
    text: str
    spans: Spans


def collect_votes(ballots: Sequence[Ballot], columns: Mapping[str, int]) -> Votes:
    """For each phrase that anyone marked, what every ballot did wherever its text holds it."""
    items: defaultdict[str, dict[str, int]] = defaultdict(dict)  # by phrase and label
    count = 0
    for ballot in ballots:
        padded = _EDGE + ballot.text + _EDGE
        for start, end, label in ballot.spans:
            labels = items[padded[start : end + 2 * CONTEXT]]
            if label not in labels:
                labels[label] = count
                count += 1
    rows = np.array(list(_rows(ballots, items, columns)), dtype=int).reshape(-1, 5)
    item, label_column, voter, task, marked = rows.T
    return Votes(item, label_column, voter, task, marked.astype(float))


def _rows(
    ballots: Sequence[Ballot], items: Mapping[str, Mapping[str, int]], columns: Mapping[str, int]
) -> Iterator[tuple[int, int, int, int, bool]]:
    if not items:
        return
    finder = ahocorasick.Automaton()
    for phrase, labels in items.items():
        finder.add_word(phrase, (len(phrase), tuple(labels.items())))
    finder.make_automaton()
    for voter, task, text, spans in ballots:
        marked = set(spans)
        for last, (length, labels) in finder.iter(_EDGE + text + _EDGE):
            start, end = last + 1 - length, last + 1 - 2 * CONTEXT
            for label, item in labels:
                yield item, columns[label], voter, task, (start, end, label) in marked
