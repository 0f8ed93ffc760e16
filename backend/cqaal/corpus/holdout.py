"""Keeping evaluation and gold notes, their twins and their patients out of training."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from cqaal.corpus.documents import Document, Holdout

_SCORED = (Holdout.EVALUATION, Holdout.GOLD)


def with_relatives_set_aside(
    notes: Sequence[Document], others: Iterable[Document] = ()
) -> list[Document]:
    """The notes, setting aside each that has the text or the patient of a held-out one.

    `others` are further notes, such as another file's, whose roles count too.
    """
    held_out = [note for note in (*notes, *others) if note.role in _SCORED]
    texts, groups = {note.text for note in held_out}, {note.group for note in held_out} - {None}
    ids = {note.id for note in held_out}
    return [
        replace(note, role=Holdout.SET_ASIDE)
        if note.role is None and (note.text in texts or note.group in groups or note.parent in ids)
        else note
        for note in notes
    ]


def for_scoring(notes: Sequence[Document]) -> list[Document]:
    """The evaluation notes, else the gold ones, else all."""
    by_role = ([note for note in notes if note.role is role] for role in _SCORED)
    return next(filter(None, by_role), list(notes))
