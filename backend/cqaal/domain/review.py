"""Which notes deserve a reviewer's time, and how much."""

from collections.abc import Iterable
from itertools import combinations

from cqaal.corpus import Spans
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.notes import Note, ReviewReason, Role
from cqaal.domain.pre_annotation import PreAnnotation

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
            note.pre_annotation, note.pre_annotated_by = (
                out_of_fold,
                None,
            )  # for the reviewer to compare
        else:
            note.review_reason, note.review_weight = None, 0.0


def _set_reason(note: Note, review_reason: ReviewReason, badness: float) -> None:
    note.review_reason, note.review_weight = review_reason, _BASE_WEIGHT[review_reason] + badness


def _discord(first: Spans, second: Spans) -> float:
    """1 less the F1 of one against the other."""
    return len(set(first) ^ set(second)) / max(len(first) + len(second), 1)
