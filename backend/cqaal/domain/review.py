"""Which notes deserve a reviewer's time, and which answers a reviewer may give."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from cqaal.corpus import Entity, Findings, Spans
from cqaal.corpus.facts import facts_of
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.notes import Note, ReviewReason, Role, Source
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
    opinions = [each.findings for each in annotations if each.outcome is Outcome.SUBMITTED]
    if len(opinions) > note.opinions:
        note.wants_second_opinion = False
    note.opinions = len(opinions)
    discord = max((_discord(*pair) for pair in combinations(opinions, 2)), default=0.0)
    settled = note.trusted_at
    if any(each.flagged and (settled is None or settled < each.updated) for each in annotations):
        _set_reason(note, ReviewReason.FLAGGED, discord)
    elif settled is None and note.role in _ALWAYS_REVIEWED and opinions:
        _set_reason(note, _ALWAYS_REVIEWED[note.role], discord)
    elif (settled is None and discord) or _lacks_details(note, opinions):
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


def _discord(first: Findings, second: Findings) -> float:
    """1 less the F1 of one against the other, over all their facts."""
    if not (first.detailed and second.detailed):
        first, second = Findings(first.spans), Findings(second.spans)
    one, other = facts_of(first), facts_of(second)
    return len(one ^ other) / max(len(one) + len(other), 1)


def _lacks_details(note: Note, opinions: Sequence[Findings]) -> bool:
    """Whether its reviewer was shown nothing but spans, where annotators had marked more."""
    is_plain = note.findings is not None and not note.findings.detailed
    was_reviewed = note.trusted_source in (Source.REVIEW, Source.UNKNOWN)
    return is_plain and was_reviewed and not all(each.is_flat for each in opinions)


def stamp_of(note: Note, annotations: Iterable[Annotation]) -> str:
    """Changes whenever what a reviewer is shown of the note does."""
    return digest_of(repr((note.findings, [(e.findings, e.flagged) for e in annotations])))


def checked_answer(sent: Findings, text: str, labels: Sequence[str]) -> Findings:
    answer = fitting(sent, text, labels)
    if len(answer.entities) < len(sent.entities):
        raise RefusalError(Obstacle.BAD_SPANS)
    return answer


def fitting(findings: Findings, text: str, labels: Sequence[str]) -> Findings:
    """The distinct entities that lie in the text and have one of these labels."""

    def fitted(entity: Entity) -> Entity | None:
        is_inside = all(0 <= start < end <= len(text) for start, end in entity.pieces)
        return entity.trimmed(text) if is_inside and entity.label in labels else None

    return findings.changed(fitted).distinct()
