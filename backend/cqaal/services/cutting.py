"""Cutting a project's long notes into passages, as many at a time as its rounds need."""

from collections.abc import Sequence
from dataclasses import replace

from cqaal.corpus import Document
from cqaal.corpus.cutting import SHORTEST_CUT, Cutter
from cqaal.corpus.passages import Range, crosses, range_of, within
from cqaal.domain.notes import Note, Role, Source
from cqaal.domain.trust import set_answer
from cqaal.errors import InputError
from cqaal.services.context import ProjectContext
from cqaal.services.drafts import pass_drafts_on
from cqaal.store.repository import Repository

MOST_PASSAGES = 50_000  # that wait; further notes are cut as these are used up
_SAMPLE = 300  # notes, which show the size and the text that repeats
_AT_ONCE = 50


def cut_notes(context: ProjectContext, enough: int) -> None:
    """Every note with a trusted answer, and others until this many passages wait."""
    with context.reading() as repo:
        is_cutting = repo.project.options.cuts_notes
        is_stale = bool(repo.passages.with_new_answers())
        has_work = is_cutting and bool(_next_notes(repo, enough))
    if is_stale or has_work:
        with context.changing() as repo:
            _pass_answers_on(context, repo)
            if is_cutting:
                repo.passages.leave_whole(SHORTEST_CUT)
    cutter = None
    while is_cutting and (notes := context.read(lambda repo: _next_notes(repo, enough))):
        cutter = cutter or context.read(cutter_for)
        cuts = {note.key: cutter.cut(_document(note)) for note in notes}
        with context.changing() as repo:
            is_cutting = repo.project.options.cuts_notes
            for note in _next_notes(repo, enough) if is_cutting else ():
                if note.key in cuts:
                    add_passages(context, repo, note, cuts[note.key])
            if cutter.size is None:
                repo.passages.leave_whole(None)


def cutter_for(repo: Repository) -> Cutter:
    notes = {note.key: note for note in (*repo.notes.sample(_SAMPLE), *repo.notes.trusted())}
    return Cutter.for_notes([_document(note) for note in notes.values() if not note.parent_key])


def add_passages(
    context: ProjectContext, repo: Repository, note: Note, parts: Sequence[Document]
) -> None:
    """A note whose passages' ids are taken stays whole."""
    is_cut = parts[0].parent and not repo.notes.by_ids([each.id for each in parts])
    passages = [
        Note(
            id=each.id,
            text=each.text,
            group=note.group,
            eligible=note.eligible,
            role=Role.POOL if note.role is Role.POOL else Role.RELATED,
            parent_key=note.key,
            start=range_of(each)[0],
            passages=0,
        )
        for each in (parts if is_cut else ())
    ]
    note.passages = len(passages)
    repo.add(*passages)
    if passages:
        _pass_answer_on(context, repo, note, passages)
        pass_drafts_on(repo, note, passages)


def import_passages(
    context: ProjectContext, repo: Repository, documents: Sequence[Document], notes: Sequence[Note]
) -> list[tuple[Document, Note]]:
    """Each labelled passage of a file with its record, once the notes are cut as the file is."""
    pairs = list(zip(documents, notes, strict=True))
    partial = {note.key: (each, note) for each, note in pairs if each.passages}
    known = repo.passages.of_notes([note.key for note in notes if note.passages])
    for note in notes:
        for each in known.get(note.key, ()):
            each.group, each.eligible = note.group, note.eligible
    differing = [key for key, (each, _) in partial.items() if _missing(each, known.get(key, ()))]
    repo.passages.join_untouched(differing)
    cutter = cutter_for(repo) if differing else Cutter(None)
    for document, note in map(partial.__getitem__, differing):
        if not note.passages:
            bare = replace(_document(note).with_answer(None), passages=document.passages)
            add_passages(context, repo, note, cutter.cut(bare))
    known = repo.passages.of_notes(partial)
    found = []
    for key, (document, note) in partial.items():
        if _missing(document, known.get(key, ())):
            raise InputError(f"note {note.id!r} is being labelled here in other passages")
        by_start = {each.start: each for each in known[key]}
        found += [(each, by_start[each.offset]) for each in document.passages]
    return found


def _missing(document: Document, passages: Sequence[Note]) -> set[Range]:
    here = {(each.start, each.end) for each in passages}
    return set(map(range_of, document.passages)) - here


def _next_notes(repo: Repository, enough: int) -> list[Note]:
    if trusted := repo.passages.to_consider(_AT_ONCE, only_trusted=True):
        return trusted
    notes = repo.passages.to_consider(_AT_ONCE, only_trusted=False)
    return notes if notes and repo.notes.count_waiting_passages() < enough else []


def _pass_answers_on(context: ProjectContext, repo: Repository) -> None:
    """Where nobody has had a passage, the note is cut afresh, around its entities."""
    repo.passages.join_untouched([note.key for note in repo.passages.with_new_answers()])
    notes = repo.passages.with_new_answers()
    passages = repo.passages.of_notes([note.key for note in notes])
    for note in notes:
        _pass_answer_on(context, repo, note, passages[note.key])


def _pass_answer_on(
    context: ProjectContext, repo: Repository, note: Note, passages: Sequence[Note]
) -> None:
    note.passed_on, history = note.trusted_at, []
    for each in passages:
        edges, answer = (each.start, each.end), note.findings
        own = within(answer, *edges) if answer and not crosses(answer, *edges) else None
        if own or each.trusted_source is Source.PARENT:
            history.append(
                set_answer(each, own, Source.PARENT, None, note.trusted_at or context.now())
            )
    repo.add(*history)


def _document(note: Note) -> Document:
    return Document(note.id, note.text).with_answer(note.findings)
