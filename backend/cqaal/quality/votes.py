"""Finding the phrases that several people have judged, for `agreement`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import ahocorasick
import numpy as np

from cqaal.corpus import Spans
from cqaal.corpus.tokens import tokenize
from cqaal.quality.agreement import Votes

_SHORTEST = 2  # a single character means too many things


class Ballot(NamedTuple):
    """One labelling of one text."""

    voter: int
    task: int
    text: str
    spans: Spans


def collect_votes(ballots: Sequence[Ballot], columns: Mapping[str, int]) -> Votes:
    """For each phrase that anyone marked, what every ballot did wherever its text holds it."""
    known = dict.fromkeys(
        (ballot.text[start:end], label)
        for ballot in ballots
        for start, end, label in ballot.spans
        if end - start >= _SHORTEST
    )
    items: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)  # by phrase
    finder = ahocorasick.Automaton()
    for item, (phrase, label) in enumerate(known):
        items[phrase].append((item, label))
        finder.add_word(phrase, len(phrase))
    finder.make_automaton()
    rows = []
    for voter, task, text, spans in ballots if known else ():
        marked = set(spans)
        for start, end in _places(text, spans, finder):
            for item, label in items[text[start:end]]:
                rows.append((item, columns[label], voter, task, (start, end, label) in marked))
    table = np.array(rows, dtype=int).reshape(-1, 5).T
    return Votes(table[0], table[1], table[2], table[3], table[4].astype(float))


def _places(text: str, spans: Spans, finder: ahocorasick.Automaton) -> Iterator[tuple[int, int]]:
    """Where the text holds a phrase as whole tokens, other than as part of a longer entity."""
    starts, ends = map(set, tokenize(text).T.tolist())
    covering = {place: span[:2] for span in spans for place in range(span.start, span.end)}
    for last, length in finder.iter(text):
        place = start, end = last + 1 - length, last + 1
        around = covering.get(start, place)
        if start in starts and end in ends and (around == place or end > around[1]):
            yield place
