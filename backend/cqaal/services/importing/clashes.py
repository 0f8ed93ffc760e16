"""A file's notes whose ids the project has for other texts: other notes, or corrections."""

from collections.abc import Collection
from dataclasses import replace

from cqaal.corpus import Document
from cqaal.corpus.passages import passage_id
from cqaal.domain.conflicts import Conflicts, OnClash
from cqaal.domain.notes import Note
from cqaal.domain.text import digest_of
from cqaal.services.importing.journal import Journal
from cqaal.store.repository import Repository


def without_clashes(
    repo: Repository, documents: list[Document], conflicts: Conflicts, journal: Journal
) -> list[Document]:
    known, kept = repo.notes.by_ids({each.id for each in documents}), []
    for each in documents:
        old = known.get(each.id)
        if old is None or old.text == each.text:
            kept.append(each)
            continue
        conflicts.texts.append(each.id)
        if conflicts.on_clash is OnClash.RENAME:  # by its text, so that twice adds nothing
            kept.append(replace(each, id=f"{each.id}~{digest_of(each.text)[:6]}"))
        elif conflicts.on_clash is OnClash.REPLACE and not old.parent_key:
            withdraw_replaced(repo, [old.key], journal)
            rename(repo, old, f"{old.id}~old-{old.key}")
            kept.append(each)
        else:
            journal.met.add(old.key)
    return kept


def withdraw_replaced(repo: Repository, keys: Collection[int], journal: Journal) -> int:
    """They keep their labels."""
    notes = repo.notes.by_keys(keys).values()
    for note in notes:
        journal.watch(note)
        note.held = note.replaced = True
    return len(notes)


def rename(repo: Repository, note: Note, new_id: str) -> None:
    note.id = new_id
    for each in repo.passages.of_notes([note.key]).get(note.key, ()):
        each.id = passage_id(new_id, each.start, each.end)
    repo.flush()
