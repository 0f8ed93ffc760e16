"""Settling a note: the reviewer's answer becomes the trusted one."""

from cqaal.corpus import Findings
from cqaal.domain.notes import ReviewReason, Role, Source
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import checked_answer, reassess, stamp_of
from cqaal.domain.trust import set_answer
from cqaal.services.context import ProjectContext
from cqaal.services.overrides import find_note
from cqaal.store.repository import Repository


def adjudicate(
    context: ProjectContext, actor: str, note_key: int, sent: Findings, stamp: str
) -> None:
    """`stamp` is that of the note as the reviewer saw it, so nobody overwrites unseen work."""
    with context.changing() as repo:
        note = find_note(repo, note_key)
        annotations = repo.annotations.of_notes([note_key])
        answer = checked_answer(sent, note.text, repo.project.label_names)
        # Where details were on offer, leaving them all out is a decision too.
        was_asked = not all(each.findings.is_flat for each in annotations)
        detailed = was_asked or not repo.project.schema.is_flat
        answer = Findings.of(
            answer.entities, answer.relations, answer.note_attributes, detailed=detailed
        )
        if stamp != stamp_of(note, annotations):
            raise RefusalError(Obstacle.CHANGED_MEANWHILE)
        # Label Studio's clock may be ahead of ours, and a flag counts until it is older than this.
        moment = max([context.now(), *(each.updated for each in annotations)])
        repo.add(set_answer(note, answer, Source.REVIEW, actor, moment))
        note.wants_second_opinion = False
        reassess(note, annotations)
        context.audit(repo, actor, "settle", note=note.id, count=len(answer.entities))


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
