"""BIO tags, as numbers: 0 is O, and label number n has B at 2n + 1 and I at 2n + 2."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cqaal.corpus.spans import Span, Spans, without_overlaps
from cqaal.corpus.tokens import Offsets

Tags = NDArray[np.int64]
OUTSIDE = 0


def tag_names(labels: Sequence[str]) -> list[str]:
    """The name of each tag number."""
    return ["O", *(f"{place}-{label}" for label in labels for place in "BI")]


def is_inside(tags: Tags) -> NDArray[np.bool_]:
    """Which tags are I tags."""
    return np.asarray((tags != OUTSIDE) & (tags % 2 == 0))


def inside_of(tags: Tags) -> Tags:
    """The I tag that may follow each B or I tag. O stays O."""
    return tags + tags % 2


def legal_steps(tag_count: int) -> NDArray[np.bool_]:
    """(from, to): an I tag may only follow the B or I tag of its own label."""
    tags = np.arange(tag_count)
    return np.asarray(~is_inside(tags) | (inside_of(tags)[:, None] == tags))


def spans_to_tags(spans: Iterable[Span], offsets: Offsets, labels: Sequence[str]) -> Tags:
    """One tag for each token. Spans of other labels are left out.

    A span takes every token that it touches and that no earlier span has taken. Of two spans
    that overlap, the longer is tagged.
    """
    begin_tags = {label: 2 * number + 1 for number, label in enumerate(labels)}
    kept = without_overlaps(span for span in spans if span.label in begin_tags)
    firsts = np.searchsorted(offsets[:, 1], [span.start for span in kept], side="right")
    stops = np.searchsorted(offsets[:, 0], [span.end for span in kept], side="left")
    tags = np.zeros(len(offsets), dtype=np.int64)
    free = 0
    for span, first, stop in zip(kept, firsts.tolist(), stops.tolist(), strict=True):
        first = max(first, free)
        if first < stop:
            tags[first] = begin_tags[span.label]
            tags[first + 1 : stop] = begin_tags[span.label] + 1
            free = stop
    return tags


def entity_tokens(tags: Tags) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first and last token of each entity, under strict IOB2: only a B tag starts one."""
    continues = np.zeros(len(tags), dtype=np.bool_)
    continues[:-1] = (tags[1:] != OUTSIDE) & (tags[1:] == inside_of(tags[:-1]))
    firsts, stops = np.flatnonzero(tags % 2), np.flatnonzero(~continues)
    return firsts, stops[np.searchsorted(stops, firsts)]


def tags_to_spans(tags: Tags, offsets: Offsets, labels: Sequence[str]) -> Spans:
    """The entities that the tags spell. I tags that follow no B tag spell nothing."""
    firsts, lasts = entity_tokens(tags)
    names = [labels[number] for number in (tags[firsts] // 2).tolist()]
    return tuple(map(Span, offsets[firsts, 0].tolist(), offsets[lasts, 1].tolist(), names))
