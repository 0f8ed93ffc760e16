"""What a sync may not decide by itself. Until a manager does, nothing is lost or paid."""

from collections.abc import Collection, Iterable

from cqaal.domain.annotations import Annotation, Outcome, Presence
from cqaal.domain.assignments import State
from cqaal.domain.ledger import amount_due, pay
from cqaal.domain.notes import Note, Role
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import reassess
from cqaal.domain.text import is_usable
from cqaal.domain.trust import follow_ground_truth
from cqaal.planning.jobs import Purpose
from cqaal.services.budget import money_left, trim
from cqaal.services.context import Campaign
from cqaal.services.renaming import rename_labels
from cqaal.services.sync.copies import successor, withdraw_rewritten
from cqaal.store.repository import Book


def keep_missing(campaign: Campaign, actor: str, keys: Collection[int] | None = None) -> int:
    """Ask no more about these annotations that Label Studio has lost, or about any of them."""
    with campaign.writing() as book:
        chosen = [each for each in book.annotations.missing() if keys is None or each.key in keys]
        for annotation in chosen:
            annotation.presence = Presence.KEPT
        return _audited(campaign, book, actor, "keep-missing", len(chosen))


def discard_missing(campaign: Campaign, actor: str, keys: Collection[int]) -> int:
    """Their notes go back to the pool. The pay stays, and so do the raw results."""
    with campaign.changing() as book:
        chosen = [each for each in book.annotations.missing() if each.key in keys]
        for annotation in chosen:
            annotation.delete()
        _update_notes(book, _notes_of(book, chosen).values())
        return _audited(campaign, book, actor, "discard-missing", len(chosen))


def accept_extra(campaign: Campaign, actor: str, keys: Collection[int]) -> int:
    """Pay for this work that nobody planned, at the rate of its day, and learn from it."""
    with campaign.changing() as book:
        chosen = [each for each in book.annotations.pending() if each.key in keys]
        notes, now = _notes_of(book, chosen), campaign.now()
        due = sum(amount_due(each, notes[each].text) for each in chosen)
        if due > max(money_left(book), 0):
            raise RefusalError(Obstacle.OVER_BUDGET)
        for each in chosen:
            each.outcome = Outcome.SUBMITTED
            book.add(*pay(book.project, each, notes[each].text, each.updated, now))
        done = {(each.note_key, each.annotator) for each in chosen}
        labelled = {note.key for note in notes.values() if note.role is Role.POOL}
        for assignment in book.assignments.open():
            if (assignment.note_key, assignment.annotator) in done:
                assignment.close(State.DONE, now)
            elif assignment.note_key in labelled and assignment.purpose is Purpose.LABEL:
                assignment.close(State.RELEASED, now)  # or the note would be bought again
        _update_notes(book, notes.values())
        trim(book, now)
        return _audited(campaign, book, actor, "accept-extra", len(chosen))


def reject_extra(campaign: Campaign, actor: str, keys: Collection[int]) -> int:
    """It stays on record, unpaid."""
    with campaign.writing() as book:
        chosen = [each for each in book.annotations.pending() if each.key in keys]
        for annotation in chosen:
            annotation.pending = False
        return _audited(campaign, book, actor, "reject-extra", len(chosen))


def settle_withdrawn(
    campaign: Campaign, actor: str, keys: Collection[int], *, release: bool
) -> int:
    """Let the notes that cqaal withdrew be handed out again, or leave them withdrawn for good."""
    with campaign.changing() as book:
        chosen = [note for note in book.notes.troubled() if note.key in keys]
        for note in chosen:
            note.held, note.trouble = not release, None
        book.notes.set_relatives_aside()
        action = "release-withdrawn" if release else "leave-withdrawn"
        return _audited(campaign, book, actor, action, len(chosen))


def follow_text_field(campaign: Campaign, actor: str, key: str) -> None:
    """Take the notes from this field from now on. No old text is ever written into it."""
    with campaign.changing() as book:
        project = book.project
        if key != project.new_text_key:
            raise RefusalError(Obstacle.NOT_ASKED)
        new = {}
        for note in [note for batch in book.notes.batches() for note in batch]:
            text = note.task_data.get(key, note.extra.get(key))
            if text != note.text:
                if is_usable(text) and not note.trouble:
                    new[note] = successor(note, text)
                    new[note].held = note.held
                withdraw_rewritten(note)
        known = book.notes.by_ids([note.id for note in new.values()])
        book.add(*(note for note in new.values() if note.id not in known))
        book.notes.set_relatives_aside()
        campaign.audit(book, actor, "follow-text", field=key, was=project.text_key)
        project.text_key, project.new_text_key, project.synced_to = key, None, None


def settle_dropped_label(campaign: Campaign, actor: str, old: str, new: str | None) -> None:
    """Say what a label that has left the label config is called now, or that it is just gone."""
    with campaign.changing() as book:
        project = book.project
        if old in project.label_names or new not in (None, *project.label_names):
            raise RefusalError(Obstacle.NOT_A_RENAME)
        if new is None:
            campaign.audit(book, actor, "drop-label", label=old)
        else:
            rename_labels(campaign, book, actor, {old: new})
        project.dropped_labels = {k: n for k, n in project.dropped_labels.items() if k != old}


def dismiss_new_links(campaign: Campaign) -> None:
    with campaign.writing() as book:
        book.project.new_links = ()


def _notes_of(book: Book, annotations: Collection[Annotation]) -> dict[Annotation, Note]:
    notes = book.notes.by_keys({each.note_key for each in annotations if each.note_key})
    return {each: notes[each.note_key] for each in annotations if each.note_key}


def _update_notes(book: Book, notes: Iterable[Note]) -> None:
    by_key = {note.key: note for note in notes}
    for key, annotations in book.annotations.by_note(by_key).items():
        book.add(*follow_ground_truth(by_key[key], annotations))
        reassess(by_key[key], annotations)


def _audited(campaign: Campaign, book: Book, actor: str, action: str, count: int) -> int:
    if count:
        campaign.audit(book, actor, action, count=count)
    return count
