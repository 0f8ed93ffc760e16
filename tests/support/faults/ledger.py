"""Label Studio's data and ours, read side by side without the code that syncs them."""

from collections import Counter
from dataclasses import dataclass

from cqaal.campaign.records import Outcome, State


@dataclass
class Side:
    texts: dict  # by task id
    answers: dict  # by person and text: the spans of a submission, or None for a skip
    queues: Counter  # of people and texts


def in_label_studio(rig):
    studio = rig.studio.client
    emails = {user["id"]: user["email"] for user in studio.api.get("api/users/")}
    side = Side({}, {}, Counter())
    marks = []
    for task in studio.tasks(rig.campaign.project_id):
        text = side.texts[task["id"]] = task["data"]["text"]
        marks += [(text, each) for each in task["annotations"]]
        is_finished = any(not each["was_cancelled"] for each in task["annotations"])
        if task["data"]["assignee"] and not is_finished:
            side.queues[task["data"]["assignee"], text] += 1
    # A person's last submission counts, and a skip only where they made none.
    for text, mark in sorted(marks, key=lambda m: (not m[1]["was_cancelled"], m[1]["updated_at"])):
        values = [region["value"] for region in mark["result"]]
        spans = sorted((value["start"], value["end"], *value["labels"]) for value in values)
        side.answers[emails[mark["completed_by"]], text] = None if mark["was_cancelled"] else spans
    return side


def in_our_store(rig):
    with rig.campaign.reading() as book:
        texts = stored_texts(book)
        tasks = book.tasks.by_ids(book.tasks.ids()).values()
        annotations, assignments = book.annotations.of_notes(texts), book.assignments.open()
    return Side(
        {task.id: texts.get(task.note_key) for task in tasks},
        {
            (each.annotator, texts[each.note_key]): (
                None if each.outcome is Outcome.SKIPPED else list(map(tuple, each.spans))
            )
            for each in annotations
            if each.outcome is not Outcome.DELETED
        },
        Counter((a.annotator, texts[a.note_key]) for a in assignments if a.state is State.QUEUED),
    )


def stored_texts(book):
    return {note.key: note.text for batch in book.notes.batches() for note in batch}
