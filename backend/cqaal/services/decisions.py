"""What a sync may not decide by itself. Until a manager does, nothing is lost or paid."""

from collections.abc import Collection, Iterable
from itertools import chain

from cqaal.domain.annotations import Annotation, Outcome, Presence
from cqaal.domain.assignments import TAKEN_BACK, State
from cqaal.domain.ledger import amount_due, pay
from cqaal.domain.notes import Note, Role
from cqaal.domain.refusals import Obstacle, RefusalError
from cqaal.domain.review import reassess
from cqaal.domain.text import is_usable
from cqaal.domain.trust import follow_ground_truth
from cqaal.planning.jobs import Purpose
from cqaal.services.budget import money_left, trim
from cqaal.services.context import ProjectContext
from cqaal.services.renaming import rename_labels
from cqaal.services.sync.copies import successor, withdraw_rewritten
from cqaal.store.repository import Repository


def keep_missing(context: ProjectContext, actor: str, keys: Collection[int] | None = None) -> int:
    """Ask no more about these annotations that Label Studio has lost, or about any of them."""
    with context.writing() as repo:
        chosen = [each for each in repo.annotations.missing() if keys is None or each.key in keys]
        for annotation in chosen:
            annotation.presence = Presence.KEPT
        return _audited(context, repo, actor, "keep-missing", len(chosen))


def discard_missing(context: ProjectContext, actor: str, keys: Collection[int]) -> int:
    """Their notes go back to the pool. The pay stays, and so do the raw results."""
    with context.changing() as repo:
        chosen = [each for each in repo.annotations.missing() if each.key in keys]
        for annotation in chosen:
            annotation.delete()
        _update_notes(repo, _notes_of(repo, chosen).values())
        return _audited(context, repo, actor, "discard-missing", len(chosen))


def accept_extra(context: ProjectContext, actor: str, keys: Collection[int]) -> int:
    """Pay for this work that nobody planned, at the rate of its day, and learn from it."""
    with context.changing() as repo:
        chosen = [each for each in repo.annotations.pending() if each.key in keys]
        notes, now = _notes_of(repo, chosen), context.now()
        due = sum(amount_due(each, notes[each].text) for each in chosen)
        if due > max(money_left(repo), 0):
            raise RefusalError(Obstacle.OVER_BUDGET)
        for each in chosen:
            each.outcome = Outcome.SUBMITTED
            repo.add(*pay(repo.project, each, notes[each].text, each.updated, now))
        done = {(each.note_key, each.annotator) for each in chosen}
        labelled = {note.key for note in notes.values() if note.role is Role.POOL}
        for assignment in repo.assignments.open():
            if (assignment.note_key, assignment.annotator) in done:
                assignment.close(State.DONE, now)
            elif assignment.note_key in labelled and assignment.purpose is Purpose.LABEL:
                assignment.close(State.RELEASED, now)  # or the note would be bought again
        theirs = repo.assignments.of_notes({note.key for note in notes.values()})
        for pair, latest in {(each.note_key, each.annotator): each for each in theirs}.items():
            if pair in done and latest.state in TAKEN_BACK:
                latest.close(State.DONE, now)
        _update_notes(repo, notes.values())
        trim(repo, now)
        return _audited(context, repo, actor, "accept-extra", len(chosen))


def reject_extra(context: ProjectContext, actor: str, keys: Collection[int]) -> int:
    """It stays on record, unpaid."""
    with context.writing() as repo:
        chosen = [each for each in repo.annotations.pending() if each.key in keys]
        for annotation in chosen:
            annotation.pending = False
        return _audited(context, repo, actor, "reject-extra", len(chosen))


def decide_withdrawn(
    context: ProjectContext, actor: str, keys: Collection[int], *, release: bool
) -> int:
    """Let the notes that cqaal withdrew be handed out again, or leave them withdrawn for good."""
    with context.changing() as repo:
        chosen = [note for note in repo.notes.troubled() if note.key in keys]
        for note in chosen:
            note.held, note.trouble = not release, None
        repo.notes.set_relatives_aside()
        action = "release-withdrawn" if release else "leave-withdrawn"
        return _audited(context, repo, actor, action, len(chosen))


def follow_text_field(context: ProjectContext, actor: str, key: str) -> None:
    """Take the notes from this field from now on. No old text is ever written into it."""
    with context.changing() as repo:
        project = repo.project
        if key != project.new_text_key:
            raise RefusalError(Obstacle.NOT_ASKED)
        new = {}
        for note in [n for batch in repo.notes.batches() for n in batch if not n.parent_key]:
            text = note.task_data.get(key, note.extra.get(key))
            if text != note.text:
                if is_usable(text) and not note.trouble:
                    new[note] = successor(note, text)
                    new[note].held = note.held
                withdraw_rewritten(note)
        replaced = [note.key for batch in repo.notes.batches() for note in batch if note.trouble]
        for passage in chain.from_iterable(repo.passages.of_notes(replaced).values()):
            passage.held = True
        known = repo.notes.by_ids([note.id for note in new.values()])
        repo.add(*(note for note in new.values() if note.id not in known))
        repo.notes.set_relatives_aside()
        context.audit(repo, actor, "follow-text", field=key, was=project.text_key)
        project.text_key, project.new_text_key, project.synced_to = key, None, None


def decide_dropped_label(context: ProjectContext, actor: str, old: str, new: str | None) -> None:
    """Say what a label that has left the label config is called now, or that it is just gone."""
    with context.changing() as repo:
        project = repo.project
        if old in project.label_names or new not in (None, *project.label_names):
            raise RefusalError(Obstacle.NOT_A_RENAME)
        if new is None:
            context.audit(repo, actor, "drop-label", label=old)
        else:
            rename_labels(context, repo, actor, {old: new})
        project.dropped_labels = {k: n for k, n in project.dropped_labels.items() if k != old}


def dismiss_new_links(context: ProjectContext) -> None:
    with context.writing() as repo:
        repo.project.new_links = ()


def _notes_of(repo: Repository, annotations: Collection[Annotation]) -> dict[Annotation, Note]:
    notes = repo.notes.by_keys({each.note_key for each in annotations if each.note_key})
    return {each: notes[each.note_key] for each in annotations if each.note_key}


def _update_notes(repo: Repository, notes: Iterable[Note]) -> None:
    by_key = {note.key: note for note in notes}
    for key, annotations in repo.annotations.by_note(by_key).items():
        repo.add(*follow_ground_truth(by_key[key], annotations))
        reassess(by_key[key], annotations)


def _audited(context: ProjectContext, repo: Repository, actor: str, action: str, count: int) -> int:
    if count:
        context.audit(repo, actor, action, count=count)
    return count
