"""Examples of where a model errs."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cqaal.corpus import Spans
from cqaal.domain.versions import Mistake, Slip

_EXAMPLES = 2  # of each kind, for each label


def label_of(mistake: Mistake) -> str:
    return next(span.label for span in (mistake.true, mistake.found) if span)


def some_mistakes(notes: Iterable[tuple[int, Spans, Spans]]) -> tuple[Mistake, ...]:
    """From each note's key, answer and guess. A note gives one of a kind, so that they vary."""
    counts, kept = Counter[tuple[str, Slip]](), []
    for note in notes:
        for sort, mistake in {(label_of(e), e.kind): e for e in _mistakes(*note)}.items():
            counts[sort] += 1
            kept += [mistake] * (counts[sort] <= _EXAMPLES)
    return tuple(kept)


def _mistakes(key: int, answer: Spans, guess: Spans) -> Iterator[Mistake]:
    wrong = [span for span in guess if span not in answer]
    for true in (span for span in answer if span not in guess):
        found = next(filter(true.overlaps, wrong), None)
        if found is None:
            yield Mistake(key, Slip.MISSED, true, None)
        else:
            yield Mistake(key, Slip.EDGES if found.label == true.label else Slip.LABEL, true, found)
    for found in wrong:
        if not any(map(found.overlaps, answer)):
            yield Mistake(key, Slip.INVENTED, None, found)
