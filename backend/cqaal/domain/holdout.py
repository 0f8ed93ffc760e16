"""A note's role in a live project, as a corpus file states it."""

from cqaal.corpus import Holdout
from cqaal.domain.notes import Note, Role

_ROLES = {
    Holdout.EVALUATION: Role.EVALUATION,
    Holdout.GOLD: Role.GOLD,
    Holdout.SET_ASIDE: Role.RELATED,
    Holdout.WITHDRAWN: Role.POOL,
}
_HOLDOUTS = {role: holdout for holdout, role in _ROLES.items()}


def holdout_of(note: Note) -> Holdout | None:
    is_withdrawn = note.held and not note.is_labelled
    return _HOLDOUTS[note.role] if note.role is not Role.POOL or is_withdrawn else None


def hold_out(note: Note, holdout: Holdout) -> None:
    note.role, note.pre_annotation, note.pre_annotated_by = _ROLES[holdout], None, None
    note.held = note.held or holdout is Holdout.WITHDRAWN
