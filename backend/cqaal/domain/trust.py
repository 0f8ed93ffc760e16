"""The one way in which a note's trusted answer changes, so that no earlier one is lost."""

from collections.abc import Sequence
from datetime import datetime

from cqaal.corpus import Findings
from cqaal.domain.annotations import Annotation, Outcome
from cqaal.domain.notes import Answer, Note, Source


def set_answer(
    note: Note, findings: Findings | None, source: Source, actor: str | None, moment: datetime
) -> Answer:
    """`None` lifts the answer. Returns the history's new entry, for the caller to store."""
    note.findings = findings
    note.trusted_at, note.trusted_source = (None, None) if findings is None else (moment, source)
    return Answer(note_key=note.key, moment=moment, source=source, actor=actor, findings=findings)


def follow_ground_truth(note: Note, annotations: Sequence[Annotation]) -> list[Answer]:
    """The latest starred annotation is the answer, unless an import or a reviewer gave one."""
    if note.trusted_source not in (None, Source.GROUND_TRUTH):
        return []
    starred = [e for e in annotations if e.ground_truth and e.outcome is Outcome.SUBMITTED]
    latest = max(starred or annotations, key=lambda each: each.updated, default=None)
    if latest is None or (answer := latest.findings if starred else None) == note.findings:
        return []
    return [set_answer(note, answer, Source.GROUND_TRUTH, latest.annotator, latest.updated)]
