"""The one way in which a note's trusted answer changes, so that no earlier one is lost."""

from datetime import datetime

from cqaal.campaign.records import Answer, Note, Source
from cqaal.corpus import Spans


def set_answer(
    note: Note, spans: Spans | None, source: Source, actor: str | None, moment: datetime
) -> Answer:
    """`None` lifts the answer. Returns the history's new entry, for the caller to store."""
    note.spans = spans
    note.trusted_at, note.trusted_source = (None, None) if spans is None else (moment, source)
    return Answer(note_key=note.key, moment=moment, source=source, actor=actor, spans=spans)
