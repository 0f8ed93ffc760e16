"""Settling a note: the reviewer's answer becomes the trusted one."""

from collections.abc import Sequence
from datetime import datetime

from cqaal.corpus import Findings
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.commitments import ROUNDING
from cqaal.domain.ledger import pay
from cqaal.domain.notes import Note, ReviewReason, Role, Source
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import checked_answer, reassess, stamp_of
from cqaal.domain.trust import set_answer
from cqaal.services.budget import money_left
from cqaal.services.context import LABEL_STUDIO, ProjectContext
from cqaal.services.overrides import find_note
from cqaal.store.queries import Tally
from cqaal.store.repository import Repository


def adjudicate(
    context: ProjectContext,
    actor: str,
    note_key: int,
    sent: Findings,
    stamp: str,
    opened: datetime | None = None,
) -> None:
    """`stamp` is that of the note as the reviewer saw it, so nobody overwrites unseen work.

    A paid reviewer's time counts from when the note was `opened`.
    """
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
            raise RefusalError(
                Obstacle.CHANGED_MEANWHILE, name=_last_editor(repo, note, annotations)
            )
        # Label Studio's clock may be ahead of ours, and a flag counts until it is older than this.
        moment = max([context.now(), *(each.updated for each in annotations)])
        repo.add(set_answer(note, answer, Source.REVIEW, actor, moment))
        _pay_reviewer(context, repo, actor.lower(), note, opened)
        note.wants_second_opinion = False
        reassess(note, annotations)
        context.audit(repo, actor, "settle", note=note.id, count=len(answer.entities))


def _last_editor(repo: Repository, note: Note, annotations: Sequence[Annotation]) -> str:
    edits = [(e.updated, e.annotator) for e in annotations if e.outcome is not Outcome.REVIEWED]
    edits += [(each.moment, each.actor) for each in repo.notes.answers(note.key) if each.actor]
    return max(reversed(edits), key=lambda edit: edit[0])[1] if edits else LABEL_STUDIO


def _pay_reviewer(
    context: ProjectContext, repo: Repository, name: str, note: Note, opened: datetime | None
) -> None:
    member, now = repo.members().get(name), context.now()
    if member is None or not member.reviewer:
        return
    if money_left(repo) <= ROUNDING:
        raise RefusalError(Obstacle.OVER_BUDGET)
    # Notes that were open side by side share their time.
    last = repo.annotations.tallies().get(name, Tally()).last_active
    began = max(filter(None, (opened or now, last)))
    own = next((e for e in repo.annotations.of_notes([note.key]) if e.annotator == name), None)
    if own is None or own.outcome is not Outcome.REVIEWED:
        terms = member.annotator()
        own = Annotation(
            note_key=None if own else note.key,  # she labelled it before she became a reviewer
            annotator=name,
            outcome=Outcome.REVIEWED,
            created=now,
            updated=now,
            hourly_rate=terms.hourly_rate,
            per_task=terms.per_task,
        )
        repo.add(own)
    own.raw_seconds = (own.raw_seconds or 0) + max((now - began).total_seconds(), 0)
    own.updated = now
    repo.add(*pay(repo.project, own, note.text, now, now))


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
