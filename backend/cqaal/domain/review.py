"""Which notes deserve a reviewer's time, and which answers a reviewer may give."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from cqaal.corpus import Spans
from cqaal.corpus.documents import Span, trimmed, without_overlaps
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.notes import Note, ReviewReason, Role
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.text import digest_of

# Each kind outweighs the next, since how bad it is adds at most 1.
_BASE_WEIGHT = {
    ReviewReason.FLAGGED: 3,
    ReviewReason.GOLD: 2,
    ReviewReason.EVALUATION: 2,
    ReviewReason.DISAGREEMENT: 1,
    ReviewReason.LIKELY_MISTAKE: 0,
}
_ALWAYS_REVIEWED = {Role.GOLD: ReviewReason.GOLD, Role.EVALUATION: ReviewReason.EVALUATION}
_SURE = 0.95


def reassess(note: Note, annotations: Iterable[Annotation]) -> None:
    """Bring the note's count of opinions and its review reason up to date."""
    annotations = list(annotations)
    opinions = [each.spans for each in annotations if each.outcome is Outcome.SUBMITTED]
    if len(opinions) > note.opinions:
        note.wants_second_opinion = False
    note.opinions = len(opinions)
    discord = max((_discord(*pair) for pair in combinations(opinions, 2)), default=0.0)
    settled = note.trusted_at
    if any(each.flagged and (settled is None or settled < each.updated) for each in annotations):
        _set_reason(note, ReviewReason.FLAGGED, discord)
    elif settled is None and note.role in _ALWAYS_REVIEWED and opinions:
        _set_reason(note, _ALWAYS_REVIEWED[note.role], discord)
    elif settled is None and discord:
        _set_reason(note, ReviewReason.DISAGREEMENT, discord)
    else:
        note.review_reason, note.review_weight = None, 0.0


def weigh_mistakes(note: Note, marked: Spans, out_of_fold: PreAnnotation) -> None:
    """Put up for review a note that lacks entities of which a model that never saw it is sure."""
    if note.spans is None and note.review_reason in (None, ReviewReason.LIKELY_MISTAKE):
        missed = sum(
            confidence >= _SURE and span not in marked
            for span, confidence in zip(out_of_fold.spans, out_of_fold.confidences, strict=True)
        )
        if missed:
            _set_reason(note, ReviewReason.LIKELY_MISTAKE, missed / (missed + 1))
            # For the reviewer to compare.
            note.pre_annotation, note.pre_annotated_by = out_of_fold, None
        else:
            note.review_reason, note.review_weight = None, 0.0


def _set_reason(note: Note, review_reason: ReviewReason, badness: float) -> None:
    note.review_reason, note.review_weight = review_reason, _BASE_WEIGHT[review_reason] + badness


def _discord(first: Spans, second: Spans) -> float:
    """1 less the F1 of one against the other."""
    return len(set(first) ^ set(second)) / max(len(first) + len(second), 1)


def stamp_of(note: Note, annotations: Iterable[Annotation]) -> str:
    """Changes whenever what a reviewer is shown of the note does."""
    return digest_of(repr((note.spans, [(each.spans, each.flagged) for each in annotations])))


def checked_answer(spans: Sequence[Span], text: str, labels: Sequence[str]) -> Spans:
    if not all(0 <= start < end <= len(text) and label in labels for start, end, label in spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    answer = without_overlaps(filter(None, (trimmed(span, text) for span in spans)))
    if len(answer) < len(spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    return answer
