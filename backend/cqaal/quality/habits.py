"""Overruling the way that one person always treats a phrase, where everyone else agrees on another.

Even the best annotator has a few such habits. One of them, on a common phrase, costs a tagger more
than many slips do, so the vote is among people, however often each met the phrase.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from cqaal.corpus import Span, Spans
from cqaal.corpus.spans import without_overlaps
from cqaal.quality.aggregation import Labelling
from cqaal.quality.votes import Ballot, occurrences

_TRUSTED_VOTES = 2  # where a person has one. So many are also the fewest that can overrule
_CONSENSUS = 0.8  # of the others' votes
_FEWEST_MARKS = 3  # by the others. With fewer, the phrase may depend on its context
_SELDOM = 1 / 3


@dataclass(slots=True)
class _Usage:
    """What one voter did with one phrase and label."""

    marked: int = 0
    unmarked: list[tuple[int, Span]] = field(default_factory=list)  # each with its example

    @property
    def share(self) -> float:
        return self.marked / (self.marked + len(self.unmarked))


def without_habits(examples: Sequence[Labelling]) -> list[Labelling]:
    """The examples in order, with each such phrase marked as the others mark it."""
    owed: defaultdict[int, list[Span]] = defaultdict(list)
    for voters in _usages(examples).values():
        for author, usage in voters.items():
            is_habit = len(usage.unmarked) > 1 and usage.share <= _SELDOM
            if author is not None and is_habit and _others_mark_it(voters, author):
                for index, span in usage.unmarked:
                    owed[index].append(span)
    return [
        replace(example, spans=_with(owed[index], example.spans)) if index in owed else example
        for index, example in enumerate(examples)
    ]


def _usages(examples: Sequence[Labelling]) -> Mapping[tuple[str, str], Mapping[str | None, _Usage]]:
    """By phrase and label, and then by author."""
    read = [Ballot(0, row, e.text, e.spans) for row, e in enumerate(examples) if not e.is_unread]
    usages: dict[tuple[str, str], defaultdict[str | None, _Usage]] = {}
    for ballot, span, is_marked in occurrences(read):
        example = examples[ballot.task]
        if example.labels is None or span.label in example.labels:
            item = ballot.text[span.start : span.end], span.label
            usage = usages.setdefault(item, defaultdict(_Usage))[example.author]
            if is_marked:
                usage.marked += 1
            else:
                usage.unmarked.append((ballot.task, span))
    return usages


def _others_mark_it(voters: Mapping[str | None, _Usage], author: str) -> bool:
    votes = Counter({who: _TRUSTED_VOTES if who is None else 1 for who in voters if who != author})
    in_favour = sum(count * voters[who].share for who, count in votes.items())
    return (
        votes.total() >= _TRUSTED_VOTES
        and in_favour >= _CONSENSUS * votes.total()
        and sum(voters[who].marked for who in votes) >= _FEWEST_MARKS
    )


def _with(owed: Sequence[Span], spans: Spans) -> Spans:
    new = without_overlaps(owed)
    kept = (span for span in spans if not any(map(span.overlaps, new)))
    return tuple(sorted((*new, *kept)))
