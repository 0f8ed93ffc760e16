"""Label Studio's data and ours, read side by side without the code that syncs them."""

from collections import Counter
from dataclasses import dataclass

from cqaal.domain.annotations import Outcome
from cqaal.domain.assignments import State


@dataclass
class Side:
    texts: dict  # by task id
    answers: dict  # by person and text: the spans of a submission, or None for a skip
    queues: Counter  # of people and texts


def first_name(label):
    """A rename adds a number to the label's name."""
    return label.partition("#")[0]


def in_label_studio(rig):
    """Its tasks and queues now, and the answers that it has held whenever this was asked."""
    studio = rig.studio.client
    emails = {user["id"]: user["email"] for user in studio.api.get("api/users/")}
    side = Side({}, {}, Counter())
    for task in studio.tasks(rig.context.project_id):
        text = side.texts[task["id"]] = task["data"]["text"]
        for mark in task["annotations"]:
            values = [region["value"] for region in mark["result"]]
            spans = sorted((v["start"], v["end"], first_name(*v["labels"])) for v in values)
            # A person's last submission counts, and a skip only where they made none.
            order = not mark["was_cancelled"], mark["updated_at"]
            answer = None if mark["was_cancelled"] else spans
            rig.seen[order, emails[mark["completed_by"]], text] = answer
        is_finished = any(not each["was_cancelled"] for each in task["annotations"])
        if task["data"]["cqaal_assignee"] and not is_finished:
            side.queues[task["data"]["cqaal_assignee"], text] += 1
    side.answers = {key[1:]: rig.seen[key] for key in sorted(rig.seen)}
    return side


def in_our_store(rig):
    with rig.context.reading() as repo:
        texts = stored_texts(repo)
        tasks = repo.tasks.by_ids(repo.tasks.times()).values()
        annotations, assignments = repo.annotations.of_notes(texts), repo.assignments.open()
    return Side(
        {task.id: texts.get(task.note_key) for task in tasks},
        {
            (each.annotator, texts[each.note_key]): (
                None
                if each.outcome is Outcome.SKIPPED
                else [(start, end, first_name(label)) for start, end, label in each.spans]
            )
            for each in annotations
        },
        Counter((a.annotator, texts[a.note_key]) for a in assignments if a.state is State.QUEUED),
    )


def both_sides(rig, annotators):
    """Work that was deleted at once may have been seen by either side, or by neither."""
    sides = in_our_store(rig), in_label_studio(rig)
    for side in sides:
        side.answers = {k: v for k, v in side.answers.items() if k not in annotators.deleted}
    return sides


def stored_texts(repo):
    return {note.key: note.text for batch in repo.notes.batches() for note in batch}
