"""Settling a note: the reviewer's answer becomes the trusted one."""

from collections.abc import Iterable, Sequence

from cqaal.campaign.doubts import reassess
from cqaal.campaign.records import Annotation, Note, Source, digest_of
from cqaal.campaign.refusals import Obstacle, RefusalError
from cqaal.campaign.services import Campaign
from cqaal.campaign.steering.assignments import find_note
from cqaal.campaign.trust import set_answer
from cqaal.corpus.documents import Span, Spans, trimmed, without_overlaps


def stamp_of(note: Note, annotations: Iterable[Annotation]) -> str:
    """Changes whenever what a reviewer is shown of the note does."""
    return digest_of(repr((note.spans, [(each.spans, each.flagged) for each in annotations])))


def settle(
    campaign: Campaign, actor: str, note_key: int, spans: Sequence[Span], stamp: str
) -> None:
    """`stamp` is that of the note as the reviewer saw it, so nobody overwrites unseen work."""
    with campaign.changing() as book:
        note = find_note(book, note_key)
        annotations = book.annotations.of_notes([note_key])
        answer = _checked(spans, note.text, book.project.label_names)
        if stamp != stamp_of(note, annotations):
            raise RefusalError(Obstacle.CHANGED_MEANWHILE)
        # Label Studio's clock may be ahead of ours, and a flag counts until it is older than this.
        moment = max([campaign.now(), *(each.updated for each in annotations)])
        book.add(set_answer(note, answer, Source.REVIEW, actor, moment))
        note.wants_second_opinion = False
        reassess(note, annotations)
        campaign.audit(book, actor, "settle", note=note.id, count=len(answer))


def _checked(spans: Sequence[Span], text: str, labels: Sequence[str]) -> Spans:
    if not all(0 <= start < end <= len(text) and label in labels for start, end, label in spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    answer = without_overlaps(filter(None, (trimmed(span, text) for span in spans)))
    if len(answer) < len(spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    return answer
