"""Tasks to and from the JSON of Label Studio's API."""

import json
import math
from datetime import datetime

from cqaal.corpus import Findings
from cqaal.corpus.facts import differences
from cqaal.corpus.formats.headings import column_role
from cqaal.domain.notes import Note
from cqaal.labelstudio.context_fields import surroundings
from cqaal.labelstudio.label_config import (
    AFTER_KEY,
    ASSIGNEE_KEY,
    BEFORE_KEY,
    RANK_KEY,
    LabelConfig,
)
from cqaal.labelstudio.results import Json, is_flagged, read_findings, read_visible
from cqaal.labelstudio.state import Submission, TaskSpec, TaskState

# Label Studio applies one `include` to a task and to its annotations, so both are listed.
TASK_FIELDS = (
    "id,data,meta,annotations,predictions,"
    "result,completed_by,was_cancelled,ground_truth,lead_time,parent_prediction,created_at,updated_at"
)
_NOTE_KEY = "cqaal_note"
_RANK_DIGITS = 10  # PostgreSQL sorts ranks as text, so they are padded to one width


def task_text(task: object, config: LabelConfig) -> str | None:
    data = task.get("data") if isinstance(task, dict) else None
    text = data.get(config.data_key) if isinstance(data, dict) else None
    return text if isinstance(text, str) else None


def read_task(task: Json, config: LabelConfig) -> TaskState:
    text = task_text(task, config)
    data = dict(task["data"]) if isinstance(task["data"], dict) else {}
    for key in (config.data_key, BEFORE_KEY, AFTER_KEY):
        data.pop(key, None)
    assignee, rank = data.pop(ASSIGNEE_KEY, ""), data.pop(RANK_KEY, None)
    is_placed = isinstance(rank, str) and len(rank) == _RANK_DIGITS and rank.isdecimal()
    note_key = task["meta"].get(_NOTE_KEY) if isinstance(task.get("meta"), dict) else None
    return TaskState(
        id=task["id"],
        text=text,
        created=datetime.fromisoformat(task["created_at"]),
        updated=datetime.fromisoformat(task["updated_at"]),
        note_key=note_key if type(note_key) is int and 0 < note_key < 2**31 else None,
        data=data,
        assignee=assignee if isinstance(assignee, str) else "",
        rank=min(int(rank), 2**31 - 1) if is_placed else None,
        answers=tuple(
            _read_answer(annotation, task, text, config)
            for annotation in task["annotations"]
            if text and annotation["completed_by"] and not _is_converted_prediction(annotation)
        ),
        submissions=sum(not annotation["was_cancelled"] for annotation in task["annotations"]),
        skips=sum(annotation["was_cancelled"] for annotation in task["annotations"]),
    )


def queue_keys(spec: TaskSpec) -> Json:
    rank = "" if spec.rank is None else f"{spec.rank:0{_RANK_DIGITS}}"
    return {ASSIGNEE_KEY: spec.assignee, RANK_KEY: rank}


def new_task(note: Note, spec: TaskSpec, config: LabelConfig) -> Json:
    """Of the note's other keys, only those that the label config shows leave our store."""
    whole = spec.parent or note
    shown = {key: _fit_for(tag, _field(whole, key)) for key, tag in config.shown_keys.items()}
    if spec.parent and config.shows_context:
        around = surroundings(whole.text, note.start, note.end)
        shown |= zip((BEFORE_KEY, AFTER_KEY), around, strict=True)
    data = shown | {config.data_key: note.text} | queue_keys(spec)
    return {"data": data, "meta": {_NOTE_KEY: note.key}}


def _field(note: Note, key: str) -> object:
    """What the note's first task showed, or else what its file held."""
    column = {"id": note.id, "group": note.group}.get(column_role(key) or "")
    values = note.task_data.get(key), note.extra.get(key), column
    return next((value for value in values if value not in (None, "")), "")


def _fit_for(tag: str, value: object) -> object:
    """Every tag takes a text, and one value of another type has all the tasks refused."""
    if isinstance(value, list | dict) and tag not in ("text", "header", "hypertext"):
        return value
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.replace("\0", "")


def _is_converted_prediction(annotation: Json) -> bool:
    """Raw model output that a Data Manager action credited to whoever ran it."""
    return bool(annotation.get("parent_prediction")) and annotation.get("lead_time") is None


def _read_answer(annotation: Json, task: Json, text: str, config: LabelConfig) -> Submission:
    skipped, seconds = annotation["was_cancelled"], annotation.get("lead_time")
    # A skip still carries the pre-annotation, which nobody vouched for.
    findings = Findings() if skipped else read_findings(annotation["result"], text, config)
    shown = _shown(annotation, task, text, config)
    return Submission(
        id=annotation["id"],
        user_id=annotation["completed_by"],
        skipped=skipped,
        findings=findings,
        created=datetime.fromisoformat(annotation["created_at"]),
        updated=datetime.fromisoformat(annotation["updated_at"]),
        seconds=seconds if seconds is not None and 0 <= seconds < math.inf else None,
        shown=shown.spans if shown else None,
        changed_details=shown is not None and bool(differences(shown, findings)),
        flagged=is_flagged(annotation["result"]),
        ground_truth=bool(annotation.get("ground_truth")),
        result=annotation["result"],
    )


def _shown(annotation: Json, task: Json, text: str, config: LabelConfig) -> Findings | None:
    """The prediction that was on the screen. A resumed draft forgets it, so then the latest."""
    predictions = task.get("predictions", ())
    named = [p for p in predictions if p["id"] == annotation.get("parent_prediction")]
    earlier = [p for p in predictions if p["created_at"] <= annotation["created_at"]]
    shown = max(named or earlier, key=lambda prediction: prediction["id"], default=None)
    return None if shown is None else read_visible(shown["result"], text, config)
