"""Finding the phrases that several people have judged, for `agreement` and `habits`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations
from typing import NamedTuple

import ahocorasick
import numpy as np

from cqaal.corpus import Findings, Span, Spans
from cqaal.corpus.facts import Fact, Kind, differences, facts_of
from cqaal.corpus.tokens import tokenize
from cqaal.quality.agreement import Votes

_SHORTEST = 2  # a single character means too many things


class Ballot(NamedTuple):
    """One labelling of one text."""

    voter: int
    task: int
    text: str
    spans: Spans


def collect_votes(
    ballots: Sequence[Ballot],
    columns: Mapping[str, int],
    by_note: Iterable[Sequence[tuple[Ballot, Findings]]] = (),
) -> Votes:
    """For each phrase that anyone marked, what every ballot did wherever its text holds it.

    A detail depends on its context, so it is compared only among the ballots of one note.
    """
    items: dict[tuple[str, str], int] = {}
    rows = []
    for (voter, task, text, _), (start, end, label), is_marked in occurrences(ballots):
        item = items.setdefault((text[start:end], label), len(items))
        rows.append((item, columns[label], voter, task, is_marked))
    for item, (fact, votes) in enumerate(chain.from_iterable(map(_disputed, by_note)), len(items)):
        column = columns[fact.about[0].label]
        rows += ((item, column, each.voter, each.task, is_for) for each, is_for in votes)
    table = np.array(rows, dtype=int).reshape(-1, 5).T
    return Votes(table[0], table[1], table[2], table[3], table[4].astype(float))


def occurrences(ballots: Sequence[Ballot]) -> Iterator[tuple[Ballot, Span, bool]]:
    """Each place where a ballot could have marked a phrase as somebody did, and whether it did."""
    labels: defaultdict[str, dict[str, None]] = defaultdict(dict)  # by phrase
    finder = ahocorasick.Automaton()
    for ballot in ballots:
        for start, end, label in ballot.spans:
            if end - start >= _SHORTEST:
                labels[ballot.text[start:end]][label] = None
                finder.add_word(ballot.text[start:end], end - start)
    finder.make_automaton()
    for ballot in ballots if labels else ():
        marked = set(ballot.spans)
        for start, end in _places(ballot.text, ballot.spans, finder):
            for label in labels[ballot.text[start:end]]:
                span = Span(start, end, label)
                yield ballot, span, span in marked


def _disputed(
    answers: Sequence[tuple[Ballot, Findings]],
) -> Iterator[tuple[Fact, list[tuple[Ballot, bool]]]]:
    """Each detail on which two people differ, and what all those said who had a say in it."""
    pairs = combinations((findings for _, findings in answers), 2)
    disputed = {fact for pair in pairs for fact in differences(*pair)}
    said = [
        (ballot, facts_of(findings), {entity.mention for entity in findings.entities})
        for ballot, findings in answers
        if disputed and findings.detailed
    ]
    for fact in sorted(disputed):
        needed = () if fact.kind is Kind.ENTITY else fact.about
        yield fact, [(each, fact in facts) for each, facts, own in said if own.issuperset(needed)]


def _places(text: str, spans: Spans, finder: ahocorasick.Automaton) -> Iterator[tuple[int, int]]:
    """Where the text holds a phrase as whole tokens, other than as part of a longer entity."""
    starts, ends = map(set, tokenize(text).T.tolist())
    covering = {place: span[:2] for span in spans for place in range(span.start, span.end)}
    for last, length in finder.iter(text):
        place = start, end = last + 1 - length, last + 1
        around = covering.get(start, place)
        if start in starts and end in ends and (around == place or end > around[1]):
            yield place
