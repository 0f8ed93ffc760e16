"""All that people have ever said about one note."""

from typing import Any

from cqaal.corpus.formats import json_findings
from cqaal.services.context import ProjectContext
from cqaal.services.erasing import find_notes


def note_history(context: ProjectContext, actor: str, note_id: str) -> dict[str, Any]:
    """Each list is oldest first. Raw results quote the note, so this counts as an export."""
    with context.writing() as repo:
        (note,) = find_notes(repo, [note_id])
        names = {each.key: each.annotator for each in repo.annotations.of_notes([note.key])}
        context.audit(repo, actor, "export-history", note=note.id)
        answers = [
            {
                "time": each.moment.isoformat(),
                "source": each.source,
                "by": each.actor,
                "spans": each.findings and each.findings.spans,
                **(json_findings.write(each.findings) if each.findings else {}),
            }
            for each in repo.notes.answers(note.key)
        ]
        submissions = [
            {
                "time": each.updated.isoformat(),
                "by": names[each.annotation_key],
                "skipped": each.skipped,
                "seconds": each.seconds,
                "result": each.result,
            }
            for each in repo.annotations.submissions([note.key])
        ]
    return {"id": note.id, "answers": answers, "submissions": submissions}
