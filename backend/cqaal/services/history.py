"""All that people have ever said about one note."""

from typing import Any

from cqaal.services.context import Campaign
from cqaal.services.erasing import find_notes


def note_history(campaign: Campaign, actor: str, note_id: str) -> dict[str, Any]:
    """Each list is oldest first. Raw results quote the note, so this counts as an export."""
    with campaign.writing() as book:
        (note,) = find_notes(book, [note_id])
        names = {each.key: each.annotator for each in book.annotations.of_notes([note.key])}
        campaign.audit(book, actor, "export-history", note=note.id)
        answers = [
            {
                "time": each.moment.isoformat(),
                "source": each.source,
                "by": each.actor,
                "spans": each.spans,
            }
            for each in book.notes.answers(note.key)
        ]
        submissions = [
            {
                "time": each.updated.isoformat(),
                "by": names[each.annotation_key],
                "skipped": each.skipped,
                "seconds": each.seconds,
                "result": each.result,
            }
            for each in book.annotations.submissions([note.key])
        ]
    return {"id": note.id, "answers": answers, "submissions": submissions}
