"""Recognising other tools' model output, which gives each span a score."""

from collections.abc import Iterable, Iterator

from cqaal.corpus.formats.records import Record
from cqaal.corpus.formats.status import UNNAMED_MODEL

_MOST_WAITING = 1000


def recognised(records: Iterable[Record]) -> Iterator[Record]:
    """The records of one file. One with no spans is judged by the nearest before it that has some.

    Those at the top of the file wait for the first that has some.
    """
    waiting: list[Record] = []
    is_scored = None
    for record in records:
        if record.marks:
            is_scored = any(mark.scored for mark in record.marks)
        waiting.append(record)
        is_open = is_scored is None and waiting[0].marks == [] and len(waiting) < _MOST_WAITING
        if not is_open:
            for each in waiting:
                if is_scored and each.marks is not None and not each.unsettled:
                    each.predicted_by = each.predicted_by or UNNAMED_MODEL
                yield each
            waiting.clear()
    yield from waiting
