"""Settling a note: the reviewer's answer becomes the trusted one."""

from collections.abc import Iterable, Sequence

from cqaal.corpus import Spans
from cqaal.corpus.documents import Span, trimmed, without_overlaps
from cqaal.domain.annotations import Annotation
from cqaal.domain.notes import Note, ReviewReason, Role, Source
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import reassess
from cqaal.domain.text import digest_of
from cqaal.domain.trust import set_answer
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_note
from cqaal.store.repository import Repository


def stamp_of(note: Note, annotations: Iterable[Annotation]) -> str:
    """Changes whenever what a reviewer is shown of the note does."""
    return digest_of(repr((note.spans, [(each.spans, each.flagged) for each in annotations])))


def adjudicate(
    context: ProjectContext, actor: str, note_key: int, spans: Sequence[Span], stamp: str
) -> None:
    """`stamp` is that of the note as the reviewer saw it, so nobody overwrites unseen work."""
    with context.changing() as repo:
        note = find_note(repo, note_key)
        annotations = repo.annotations.of_notes([note_key])
        answer = _checked(spans, note.text, repo.project.label_names)
        if stamp != stamp_of(note, annotations):
            raise RefusalError(Obstacle.CHANGED_MEANWHILE)
        # Label Studio's clock may be ahead of ours, and a flag counts until it is older than this.
        moment = max([context.now(), *(each.updated for each in annotations)])
        repo.add(set_answer(note, answer, Source.REVIEW, actor, moment))
        note.wants_second_opinion = False
        reassess(note, annotations)
        context.audit(repo, actor, "settle", note=note.id, count=len(answer))


def _checked(spans: Sequence[Span], text: str, labels: Sequence[str]) -> Spans:
    if not all(0 <= start < end <= len(text) and label in labels for start, end, label in spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    answer = without_overlaps(filter(None, (trimmed(span, text) for span in spans)))
    if len(answer) < len(spans):
        raise RefusalError(Obstacle.BAD_SPANS)
    return answer


def send_evaluation_notes_to_review(repo: Repository) -> None:
    """Those that were labelled before they had this role are not up for review yet."""
    notes = [
        note
        for note in repo.notes.with_role(Role.EVALUATION)
        if note.spans is None and note.opinions
        if note.review_reason not in (ReviewReason.EVALUATION, ReviewReason.FLAGGED)
    ]
    annotations = repo.annotations.by_note([note.key for note in notes])
    for note in notes:
        reassess(note, annotations[note.key])
